import type { ListWatchesResponse, Seat } from "../door/types";
import { useDoor } from "../door/use";

export const seesAll = (seat?: Seat) => seat !== undefined && !seat.scope.includes("/");

export const useWatches = (seat: Seat | undefined, every?: number) =>
  useDoor<ListWatchesResponse>(seesAll(seat) ? "watches?page_size=1000" : undefined, "watch remedy lever", every);

export const useRedCount = (seat?: Seat) => useWatches(seat).data?.watches.filter(({ state }) => state === "red").length;
