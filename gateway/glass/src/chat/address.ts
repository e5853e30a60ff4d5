/** Every cell has these bodies. What else a peer has, it does not tell. */
const everywhere = ["librarian", "echo"];
const mostOffered = 6;

/** Returns the addresses that a first word could become. */
export function completions(typed: string, bodies: string[], peers: string[]): string[] {
  const match = /^(@?)([\w-]*)(@[\w-]*)?$/.exec(typed.toLowerCase());
  if (!typed || !match) return [];
  const [, , body = "", at = ""] = match;
  const abroad = (at && body ? [body] : everywhere).flatMap((name) => peers.map((peer) => `${name}@${peer}`));
  return [...bodies, ...abroad].filter((address) => address.startsWith(body + at)).slice(0, mostOffered);
}
