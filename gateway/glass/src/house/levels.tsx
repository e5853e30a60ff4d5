import type { Level } from "../door/types";
import { useList } from "../door/use";
import { Paged, Row } from "../parts/parts";
import { some } from "../parts/words";
import { href } from "../route";

const ranks = ["Universe", "Floor", "Room"];

function LevelRow({ level }: { level: Level }) {
  const path = level.scope.split("/");
  const who = level.quorum > 1 ? `${level.quorum} of ${level.approvers.join(" and ")}` : level.approvers.join(" or ");
  const rule = [who && `a Yes from ${who}`, level.four_eyes && "never the asker’s Yes"];
  const lines = [
    ["People", level.people],
    ["Bodies", level.bodies],
    ["Rule", rule.filter(Boolean)],
  ] as const;
  return (
    <Row
      depth={path.length - 1}
      name={`${ranks[path.length - 1]} ${path.at(-1)?.slice(2)}`}
      states={[level.mode, level.experiment ? "experiment" : ""]}
      side={`${some(level.asks, "ask")} · ${some(level.intentions, "intention")}`}
    >
      {lines.map(
        ([label, names]) =>
          names.length > 0 && (
            <p key={label}>
              {label}: {names.join(", ")}
            </p>
          ),
      )}
      {!level.people.length && !level.bodies.length && <p>Nobody is seated here.</p>}
    </Row>
  );
}

export function Levels() {
  const list = useList<Level>("levels", "levels", "level person body intention", 50);
  return (
    <>
      <Paged list={list} empty="There are no more levels.">
        {(levels) => (
          <ul class="rows">
            {levels.map((level) => (
              <LevelRow key={level.scope} level={level} />
            ))}
          </ul>
        )}
      </Paged>
      <p class="quiet">
        To add one, say “open floor ops” or “open room bob on floor ops” in <a href={href("chat")}>the chat</a>.
      </p>
    </>
  );
}
