import { useHere } from "../here";
import { brief } from "../parts/words";
import type { Body } from "./types";
import { useAll } from "./use";

const isDID = (link: string) => link.startsWith("did:");

/** Returns a function that names the links of a chain, where bodies and cells are DIDs. It reads the crew only if one of these is. */
export function useNames(links: string[]): (link: string) => string {
  const { cell } = useHere();
  const bodies = useAll<Body>(links.some(isDID) ? "bodies" : undefined, "body");
  const cells = [cell, ...cell.peers].map(({ did, name }) => ({ did, name: `cell ${name}` }));
  const known = [...(bodies ?? []), ...cells];
  return (link) => (isDID(link) ? (known.find(({ did }) => did === link)?.name ?? (bodies ? brief(link, 24) : "…")) : link);
}
