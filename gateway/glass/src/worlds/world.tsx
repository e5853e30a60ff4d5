import { useState } from "preact/hooks";
import { get } from "../door/call";
import { download } from "../door/download";
import type { Frame, World } from "../door/types";
import { useDoor } from "../door/use";
import { useHere } from "../here";
import { Act, Do } from "../parts/button";
import { Heading, Status, Waiting } from "../parts/parts";
import { figure } from "../parts/words";
import { href } from "../route";
import { Board } from "./board";
import { isContinuous, useFrames } from "./frames";
import { Plot } from "./plot";
import { YourTurn } from "./turn";

export function WorldView({ id }: { id: string }) {
  const { seat, governs } = useHere();
  const [ended, setEnded] = useState(false);
  // Not every step is a fact, so a running world is read on a clock.
  const { data: world, error } = useDoor<World>(`worlds/${encodeURIComponent(id)}`, `worlds/${id}`, ended ? 60_000 : 400);
  const frames = useFrames(world);
  const [stepped, step] = useState<number>(); // Unset, the view follows the latest frame.
  const back = (
    <p>
      <a href={href("worlds")}>All worlds</a>
    </p>
  );
  if (!world)
    return (
      <>
        {back}
        <Waiting error={error} />
      </>
    );

  const running = world.status === "running";
  if (ended === running) setEnded(!running);
  const at = stepped ?? frames.length - 1;
  const framed = frames[at]?.boards ?? [];
  const playing = world.turns.some(({ player }) => player === `person:${seat.person}`); // A turn has its own board.
  const players = Object.entries(world.seats).map(([entity, player]) => ` · ${entity}: ${player.replace(/^(person|policy):/, "")}`);
  const save = async () => download(`${id}.json`, new Blob([(await get<{ recording: string }>(`worlds/${id}/recording`)).recording]));
  return (
    <>
      {back}
      <Heading title={world.name || "A world"} about={`Started by ${world.started_by} · seed ${world.seed}${players.join("")}`}>
        <div class="line">
          <Status of={world.status} />
          {running && (governs || world.started_by === seat.person) && <Act door={`asks/${id}:stop`}>Stop</Act>}
          {!running && <Do action={save}>Save the recording</Do>}
        </div>
      </Heading>
      {world.summary && (
        <p class="card" role="status">
          {world.summary}
        </p>
      )}
      {world.turns.map((turn) =>
        turn.player === `person:${seat.person}` ? (
          <YourTurn key={turn.ask_id} world={id} turn={turn} />
        ) : (
          <p key={turn.ask_id} class="quiet">
            Waiting for {turn.player.replace("person:", "")} to play {turn.entity}.
          </p>
        ),
      )}
      <Replay
        frames={frames}
        at={at}
        step={(to) => step(to >= frames.length - 1 ? undefined : Math.max(0, to))}
        boards={stepped !== undefined ? framed : playing ? [] : world.boards.length ? world.boards : framed}
      />
      <div class="plots">
        {world.variables.map((name) => (
          <Plot key={name} name={name} frames={frames} at={at} />
        ))}
      </div>
    </>
  );
}

function Replay({ frames, at, step, boards }: { frames: Frame[]; at: number; boards: Frame["boards"]; step: (to: number) => void }) {
  const [frame, last] = [frames[at], frames.length - 1];
  if (!frame) return <Waiting />;
  return (
    <section class="card stack" aria-label="Replay">
      <h2>
        Step {frame.step} of {frames[last]?.step}{" "}
        <span class="quiet">{isContinuous(frames) ? `time ${figure(frame.time)}` : `round ${frame.round}`}</span>
      </h2>
      {boards.length > 0 && (
        <div class="sight">
          {boards.map(({ columns, cells }, i) => (
            <Board key={i} rows={cells.flatMap((_, n) => (n % columns ? [] : [cells.slice(n, n + columns)]))} />
          ))}
        </div>
      )}
      <div class="replay">
        <button type="button" class={at === 0 ? "off" : ""} aria-disabled={at === 0} onClick={() => step(at - 1)}>
          Back
        </button>
        <input type="range" aria-label="Step" min={0} max={last} value={at} onInput={(event) => step(event.currentTarget.valueAsNumber)} />
        <button type="button" class={at === last ? "off" : ""} aria-disabled={at === last} onClick={() => step(at + 1)}>
          Forward
        </button>
      </div>
      <p class="events">{frame.events.join("\n") || (at ? "Nothing was reported in this step." : "The world as it began.")}</p>
    </section>
  );
}
