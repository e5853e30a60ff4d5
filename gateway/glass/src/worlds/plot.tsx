import { useMemo } from "preact/hooks";
import type { Frame } from "../door/types";
import { figure } from "../parts/words";
import { isContinuous } from "./frames";

/** The drawing's own units, which are stretched to its box. */
const side = 1000;

/** A frame's number. JSON spells those that are not finite as words. */
const read = (frame: Frame | undefined, name: string) => Number(frame?.values[name]);

/** One variable over time, on a scale of its own, with a line at the frame that is shown. */
export function Plot({ name, frames, at }: { name: string; frames: Frame[]; at: number }) {
  const { line, low, high, x, continuous, end } = useMemo(() => {
    const known = frames.map((frame) => read(frame, name)).filter(Number.isFinite);
    const low = Math.min(0, ...known);
    const high = Math.max(0, ...known) || (low ? 0 : 1);
    const continuous = isContinuous(frames);
    const moments = continuous ? frames.map((frame) => frame.time) : [...frames.keys()];
    const x = (i: number) => ((side * (moments[i] ?? 0)) / (moments.at(-1) || 1)).toFixed(1);
    const y = (value: number) => (side - (side * (value - low)) / (high - low)).toFixed(1);
    // Of the frames of one moment, the last has all that happened in it.
    const drawn = (i: number) => moments[i] !== moments[i + 1] && Number.isFinite(read(frames[i], name));
    const points = frames.flatMap((frame, i) => (drawn(i) ? [`${x(i)},${y(read(frame, name))}`] : []));
    return { line: points.join(" "), low, high, x, continuous, end: moments.at(-1) ?? 0 };
  }, [frames, name]);
  const now = read(frames[at], name);
  return (
    <figure class="card plot">
      <figcaption>
        <span>{name}</span> <strong>{Number.isFinite(now) ? figure(now) : "–"}</strong>
      </figcaption>
      <div class="scale quiet" aria-hidden="true">
        <span>{figure(high)}</span>
        <span>{figure(low)}</span>
      </div>
      <svg
        viewBox={`0 0 ${side} ${side}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${name} over time, between ${figure(low)} and ${figure(high)}`}
      >
        <path class="grid" d={`M0 0H${side}M0 ${side / 2}H${side}M0 ${side}H${side}`} />
        <polyline points={line} />
        <path class="cursor" d={`M${x(at)} 0V${side}`} />
      </svg>
      <div class="axis quiet">
        <span>0</span>
        <span>{continuous ? "time" : "step"}</span>
        <span>{figure(end)}</span>
      </div>
    </figure>
  );
}
