import { useState } from "preact/hooks";
import { post } from "../door/call";
import type { Link } from "../door/types";
import { useAction } from "../door/use";
import { useHere } from "../here";
import { Button, Deliberate } from "../parts/button";
import { Copyable } from "../parts/copy";
import { Empty, Failure, Heading } from "../parts/parts";

/** Where `cellward login` sends a person. The link that it makes works only for the terminal that knows the challenge's verifier. */
export function Terminal({ id }: { id: string }) {
  const { seat } = useHere();
  const { run, busy, error } = useAction();
  const [shown, show] = useState("");
  const [, port, challenge] = /^(\d{1,5})\.([\w-]{43})$/.exec(id) ?? [];
  const link = async () => (await post<Link>("links", { challenge })).code;
  const send = async () => location.assign(`http://127.0.0.1:${port}/?state=${challenge}&code=${await link()}`);
  return (
    <div class="view">
      <Heading title="Seat a terminal" about={`It will act as ${seat.person} until this browser’s seat ends.`} />
      {challenge ? (
        <section class="card stack">
          <p>
            Go on only if you have just run <code>cellward login</code> yourself.
          </p>
          <div class="line">
            <Deliberate look="primary" off={busy} act={() => run(send)}>
              Seat it
            </Deliberate>
            <Button look="" off={busy} act={() => run(async () => show(await link()))}>
              It is on another machine
            </Button>
          </div>
          {shown && (
            <>
              <p class="note">Paste this into your own terminal. Whoever asks you for it wants your seat.</p>
              <Copyable label="the code for your terminal" text={shown} />
            </>
          )}
          <Failure error={error} />
        </section>
      ) : (
        <Empty>This address is cut short. Copy the whole of it from the terminal.</Empty>
      )}
    </div>
  );
}
