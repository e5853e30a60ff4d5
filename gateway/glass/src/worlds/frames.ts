import { useEffect, useState } from "preact/hooks";
import { get, query } from "../door/call";
import type { Frame, ListFramesResponse, World } from "../door/types";

/** A world's frames so far. They never change, so each reading of the world fetches only those that are new. */
export function useFrames(world?: World): Frame[] {
  const [frames, setFrames] = useState<Frame[]>([]);
  const [fetching, setFetching] = useState(false);
  const [fruitless, setFruitless] = useState<World>(); // It is tried again at the next reading.
  useEffect(() => {
    const from = (frames.at(-1)?.step ?? -1) + 1;
    if (!world || fetching || world === fruitless || from > world.steps) return;
    setFetching(true);
    get<ListFramesResponse>(query(`worlds/${world.id}/frames`, { from, page_size: 1000 }))
      .then(
        (page) => page.frames,
        () => [],
      )
      .then((more) => {
        if (more.length) setFrames([...frames, ...more]);
        else setFruitless(world);
        setFetching(false);
      });
  }, [world, frames, fetching, fruitless]);
  return frames;
}

/** On the continuous clock, steps are not evenly spaced in time. */
export const isContinuous = (frames: Frame[]) => frames.some((frame) => frame.time !== frame.round);
