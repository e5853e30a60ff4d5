// Package scenario tests a cell's rules with text files of who says what, and what must follow.
//
// Each file runs against a new cell of one node, in memory, through its REST doors. The clock is fake: it starts on
// Monday 2024-01-01 at 09:00 UTC, and each command takes a second, or as many as keep a model that always
// answers busy. Nothing touches a disk or a socket.
//
//	# A payment waits for someone else's Yes.
//	start
//	| minds: [{name: local, url: http://model.test, model: scripted}]
//	| mcp_servers: [{name: bank, url: http://bank.test, approvers: [ada, lin], four_eyes: true}]
//	| crew: [{name: clerk, tools: [bank/pay]}]
//	enrol ada lin
//	ada says clerk, pay acme
//	  ask1 working
//	  the model is asked: pay acme
//	model calls bank/pay {"to":"acme"}
//	  ask1 held
//	  ...
//
// A line at the margin is a command, lines that begin with "|" are its input, and indented lines are its output:
// its own answer, and then each change to an ask, a hold or an intention, and what reached the bank and the model.
// Write only the commands, run the test with -rewrite, and read what it wrote:
//
//	go test ./cell -run Scenarios/kernel/hold/four-eyes -rewrite
//
// A scenario lies in testdata/scenarios of the package whose rule it tests. Package cell runs it, unless that
// package has a scenario_test.go.
//
// # The cell
//
//	start                      open the cell, with the input as its manifest; implied if it is left out
//	restart [after 3h]         stop the node at once, and open it again
//	wait 90s                   let time pass; this costs a little for each second
//	jump 30d                   set the clock forward, at no cost, as if the machine had slept; then wait a minute
//	env NAME VALUE             set a variable of the node's environment
//	enrol NAME... [at SCOPE]   the owner enrols people, who log in
//	alias NEW NAME             keep someone's present seat and authenticator under another name
//	facts KIND [REF]           count the facts of a kind, or with "-> FIELD..." show them
//	repeat N COMMAND           run a command N times, with $n counting from 1
//
// # People
//
// NAME is owner, whoever was enrolled, or a token's bearer. Any other name is a stranger with no seat.
//
//	NAME says WORDS            file an ask; words in double quotes are read as a Go string
//	NAME enacts WORDS          the same, and confirm its hold
//	NAME confirms HOLD [BODY]  say Yes; so too "cancels" and "resolves"
//	NAME applies [BODY]        apply the input as a manifest
//	NAME logs in [BODY]        with the next code of the authenticator that the cell last showed for NAME
//	NAME signs in              at the provider
//	NAME GET PATH              call a door; the input is its headers
//	NAME POST PATH [BODY]      the same
//
// A BODY is a mapping in YAML's flow style. A refusal is always shown. An answer is shown as far as it is asked for,
// at the end of the command:
//
//	-> class needs.0.from      these fields; "#" is a list's length, and a field that holds JSON can be entered
//	-> people: name status     these fields of each item of a list
//	-> has WORDS | WORDS       whether the answer has each of these anywhere; a backup is decrypted first
//	-> as NAME                 nothing; NAME bears the answer's token from now on
//
// # The model, at http://model.test
//
// A request waits until a command answers it, and the newest is answered first.
//
//	model says WORDS
//	model calls [N] TOOL JSON  N times over; each line of the input is a further call
//	model fails STATUS
//	model always ...           answer so from now on; calls are not made in answer to results
//	model waits                end that
//	model uses IN OUT          report so many tokens from now on
//	model request -> ...       show the latest scripted.Request
//
// # The bank, an MCP server at http://bank.test
//
// Its tools are pay, which claims to be read-only, and balance.
//
//	bank offers TOOL [read-only|idempotent]
//	bank stalls                calls that arrive get no result, until
//	bank answers
//	bank closes                refuse connections
//
// # The OpenID Connect provider, at http://localhost:9000
//
//	provider has NAME GROUP... add or replace an account
//	provider removes NAME
//	provider fails             answer 503, until
//	provider answers
//
// # Names
//
// Whatever is random is shown by a short name, which commands can use: ask1, hold1, intention1, marker1,
// ask1.marker, ada.seat (the seat's id), device_key1 or id1. ASK1 is the id in capitals. Commands can also use:
//
//	ada.code                   her next code; ada.spaced is that as it is copied from an app
//	ada.same, ada.wrong        her last code again, and one that is not hers
//	secret.proof, secret.same  a new proof of the cell's secret, and the last again
//	$times(700, no )           those words, so many times
package scenario
