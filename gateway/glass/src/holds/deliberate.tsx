import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** Longer than it takes to stop a hand that was on its way to something else. */
const settling = 600;

type Props = { place: string; off: boolean; act: () => void; children: ComponentChildren };

/**
 * A button that nobody presses by habit or accident. It takes a click or the space bar, never the return key
 * or the second half of a double click, and nothing just after it has appeared or its place has changed.
 */
export function Deliberate({ place, off, act, children }: Props) {
  const [settled, settle] = useState<string>();
  useLayoutEffect(() => {
    const timer = setTimeout(() => settle(place), settling);
    return () => clearTimeout(timer);
  }, [place]);
  const ready = settled === place && !off;
  return (
    <button
      type="button"
      class="deliberate"
      aria-disabled={!ready}
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      onClick={(event) => ready && event.detail < 2 && act()}
    >
      {children}
    </button>
  );
}
