const hidden = /((?![ \n\t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

/** Text that a Yes is for. A character that shows nothing, or reorders its neighbours, is shown by its number. */
export function Exact({ text }: { text: string }) {
  const number = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return <>{text.split(hidden).map((part, i) => (i % 2 ? <mark key={`${i}${part}`}>{number(part)}</mark> : part))}</>;
}
