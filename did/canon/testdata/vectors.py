"""Writes the vectors: python3 vectors.py > vectors.jsonl

Each line is [a JSON text, what Python makes of it].
"""
import json
import random
import struct

texts = r"""
null
true
false
[]
{}
""
0
-0
-0.0
0e0
1
1.0
1E2
1.10
100e-2
0.0001
0.00001
0.00009999999999999999
1e15
9999999999999998.0
9999999999999999.0
1e16
1e21
1e22
1e23
1.5e300
5e-324
2.4e-324
-1e-999
2.2250738585072011e-308
1.7976931348623157e308
0.30000000000000004
9007199254740993
9007199254740993.0
-123456789012345678901234567890
"\/ / \" \\ \b \f \n \r \t <>&'"
"\u0000\u001F\u007f\u0080\u00E9\u2028\uFEFF\uFFFD\uffff"
"é e\u0301 日本語 😀 \uD83D\uDE00 \udbff\udfff"
{"b":1,"a":2,"":3,"B":4,"aa":5,"10":6,"9":7}
{"😀":1,"\uffff":2,"é":3,"e\u0301":4,"\n":5,"\"":6,"#":7}
 { "a" : [ 1 , { "z" : null , "y" : [ ] } ] }
""".strip().split("\n")
texts += ['"\x7f\ufffd"', "\t[1,\r\n2]\n", "[" * 64 + "]" * 64]

rng = random.Random(1)
for _ in range(40):
    (x,) = struct.unpack("<d", struct.pack("<Q", rng.randrange(0x7FF << 52)))
    texts.append("[%.20e,%.25f]" % (x, -(10 ** rng.uniform(-7, 19))))

for text in texts:
    canonical = json.dumps(json.loads(text), sort_keys=True, separators=(",", ":"))
    print(json.dumps([text, canonical]))
