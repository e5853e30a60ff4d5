import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post } from "../door/call";
import { cooling, useAction } from "../door/use";
import { useStore } from "../store";
import { Failure } from "./parts";

type Props = {
  act?: () => void;
  submits?: boolean;
  off?: boolean;
  pressed?: boolean;
  look?: string;
  label?: string;
  children: ComponentChildren;
};

// What an act has brought under the pointer, be it a link or a tick, does not get the second click of two.
let firstClick: MouseEvent | undefined;

function dropSecondClick(event: MouseEvent) {
  if (!cooling.value) {
    firstClick = event;
  } else if (firstClick && event.detail && Math.hypot(event.x - firstClick.x, event.y - firstClick.y) < 24) {
    event.preventDefault();
    event.stopPropagation();
  }
}

function forgetClick() {
  firstClick = undefined;
}

addEventListener("click", dropSecondClick, { capture: true });
addEventListener("keydown", forgetClick, { capture: true });

/**
 * Every button that acts is one of these, so that one intent is one act. It ignores the second click of two and a key
 * that is held down. A pointer does not give it the focus, so a space that is meant to scroll never presses it.
 */
export function Button({ act, submits, off, pressed, look = "small", label, children }: Props) {
  const cools = useStore(cooling);
  const press = (event: MouseEvent) => {
    if (off || cooling.value || event.detail > 1) event.preventDefault();
    else act?.();
  };
  return (
    <button
      type={submits ? "submit" : "button"}
      class={off ? `${look} off` : look}
      aria-label={label}
      aria-pressed={pressed}
      aria-disabled={Boolean(off) || cools}
      onMouseDown={(event) => event.preventDefault()}
      onKeyDown={(event) => event.repeat && event.key !== "Tab" && event.preventDefault()}
      onClick={press}
    >
      {children}
    </button>
  );
}

/** Longer than it takes to stop a hand that was on its way to something else. */
const settling = 600;

/** How far down the page an element lies, however that is scrolled. */
const depthOf = (element: HTMLElement | null): number => (element ? element.offsetTop + depthOf(element.offsetParent as HTMLElement) : 0);

/** A Button for what cannot be undone. It does nothing just after it has appeared or moved, and a Yes never takes the return key. */
export function Deliberate({ takesReturn, off, look = "deliberate", ...rest }: Props & { takesReturn?: boolean }) {
  const holder = useRef<HTMLSpanElement>(null);
  const [settled, settle] = useState(false);
  useLayoutEffect(() => {
    let [depth, timer] = [Number.NaN, 0];
    const moves = new ResizeObserver(() => {
      const now = depthOf(holder.current);
      if (now === depth) return;
      depth = now;
      settle(false);
      clearTimeout(timer);
      timer = setTimeout(() => settle(true), settling);
    });
    moves.observe(holder.current?.closest(".view, .column, dialog") ?? document.body);
    return () => {
      moves.disconnect();
      clearTimeout(timer);
    };
  }, []);
  return (
    <span ref={holder} class="holder" onKeyDownCapture={(event) => event.key === "Enter" && !takesReturn && event.preventDefault()}>
      <Button {...rest} look={look} off={off || !settled} />
    </span>
  );
}

type DoProps = Pick<Props, "off" | "look" | "label" | "children">;

/** A button that runs something, and shows its failure. */
export function Do({ action, off, ...rest }: DoProps & { action: () => Promise<unknown> }) {
  const { run, busy, error } = useAction();
  return (
    <>
      <Button {...rest} off={off || busy} act={() => run(action)} />
      <Failure error={error} />
    </>
  );
}

/** A button that posts to a door. */
export function Act({ door, body, ...rest }: DoProps & { door: string; body?: object }) {
  return <Do {...rest} action={() => post(door, body)} />;
}

/** A button for an act that no hold guards and nothing undoes. It says what will follow, and asks again. */
export function Sure({ action, warning, label, children }: DoProps & { action: () => Promise<unknown>; warning: string }) {
  const [asking, setAsking] = useState(false);
  const { run, busy, error } = useAction();
  const ask = (shown: boolean) => () => run(async () => setAsking(shown));
  return (
    <>
      <Button label={label} act={ask(true)}>
        {children}
      </Button>
      {asking && (
        <span class="note line sure" role="alert">
          {warning}
          <Deliberate look="small deliberate" off={busy} act={() => run(() => action().then(() => setAsking(false)))}>
            Go ahead
          </Deliberate>
          <Button act={ask(false)}>Leave it</Button>
        </span>
      )}
      <Failure error={error} />
    </>
  );
}
