import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Cell, Seat } from "./door/types";

/** Who is seated, and in which cell. It chooses what the page offers; the doors decide what is allowed. */
export type Here = { seat: Seat; cell: Cell; governs: boolean };

export const HereContext = createContext<Here | undefined>(undefined);

export function useHere(): Here {
  const here = useContext(HereContext);
  if (!here) throw new Error("a view was drawn before a seat was taken");
  return here;
}
