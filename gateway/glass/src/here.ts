import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Cell, Seat } from "./door/types";
import { kept, type Store, useStore } from "./store";

/** Who is seated, and in which cell. It chooses what the page offers; the doors decide what is allowed. */
export type Here = { seat: Seat; cell: Cell; governs: boolean };

export const HereContext = createContext<Here | undefined>(undefined);

export function useHere(): Here {
  const here = useContext(HereContext);
  if (!here) throw new Error("a view was drawn before a seat was taken");
  return here;
}

/** What this person has typed somewhere and not sent. It outlasts a link and a reload, and not the tab. */
export function useUnsent(where: string): [string, Store<string>] {
  const { cell, seat } = useHere();
  const store = kept("sessionStorage", `cellward.unsent ${cell.did} ${seat.person} ${where}`);
  return [useStore(store), store];
}

export const within = (scope: string, level: string) => scope === level || scope.startsWith(`${level}/`);
