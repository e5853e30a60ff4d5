import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Waiting } from "./parts";

type View = ComponentType<{ id: string }>;

/** A view whose code is fetched when it is first shown. */
export function lazy(load: () => Promise<View>): View {
  let Loaded: View | undefined;
  return function Lazy({ id }) {
    const [state, setState] = useState("loading");
    useEffect(() => {
      load().then(
        (view) => {
          Loaded = view;
          setState("loaded");
        },
        () => setState("failed"),
      );
    }, []);
    if (Loaded) return <Loaded id={id} />;
    if (state === "loading") return <Waiting />;
    return (
      <div class="view">
        <p class="failure" role="alert">
          This view could not be fetched. The node is down, or has been upgraded. Reload the page.
        </p>
      </div>
    );
  };
}
