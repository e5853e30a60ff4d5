import type { ComponentType } from "preact";
import { useState } from "preact/hooks";
import type { Level } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { askFor, Holding } from "../holds/filed";
import { Field, type Fields, Form, LevelField, levelName } from "../parts/form";
import { Paged, Row } from "../parts/parts";
import { series, some } from "../parts/words";
import { ApproverFields, readApprovers } from "./approvers";
import { describeRetention, SetRetention } from "./retention";

/** A form that changes something of a level. */
type Changer = ComponentType<{ was: Level }>;

function LevelRow({ level, change }: { level: Level; change: (Draw: Changer) => void }) {
  const { governs } = useHere();
  const name = levelName(level.scope);
  const path = level.scope.split("/");
  const who = level.quorum > 1 ? `${level.quorum} of ${series(level.approvers)}` : level.approvers.join(" or ");
  const rule = [who && `a Yes from ${who}`, level.four_eyes && "never the asker’s Yes"];
  const lines = [
    ["People", level.people],
    ["Bodies", level.bodies],
    ["Rule", rule.filter(Boolean)],
    ["Keeps", describeRetention(level)],
  ] as const;
  return (
    <Row
      depth={path.length - 1}
      name={name}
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
      {governs && !level.experiment && (
        <p class="line levers">
          <button type="button" class="small" aria-label={`Change its rule: ${name}`} onClick={() => change(SetRule)}>
            Change its rule
          </button>
          <button type="button" class="small" aria-label={`Retention: ${name}`} onClick={() => change(SetRetention)}>
            Retention
          </button>
          {level.mode !== "prod" && (
            <Holding door="levels:tighten" body={{ scope: level.scope }} label={`Make it prod: ${name}`}>
              Make it prod
            </Holding>
          )}
        </p>
      )}
    </Row>
  );
}

function SetRule({ was }: { was: Level }) {
  const send = (field: Fields) => askFor("levels:rule", { scope: was.scope, hold_for: was.hold_for, ...readApprovers(field) });
  return (
    <Form
      title={`The rule of ${levelName(was.scope)}`}
      about="It holds for a Yes. Loosening it is grave."
      verb="Set it"
      send={send}
      focused
    >
      <ApproverFields label="Whose Yes its acts take" was={was} />
    </Form>
  );
}

const open = (field: Fields) => askFor("levels", { scope: field("scope") ? `${field("scope")}/r:${field("name")}` : `f:${field("name")}` });

export function Levels() {
  const list = useList<Level>("levels", "levels", "level person body intention", 50);
  const [changing, change] = useState<{ scope: string; Draw: Changer }>();
  const was = list.data?.find(({ scope }) => scope === changing?.scope);
  return (
    <>
      <Paged list={list} empty="There are no more levels.">
        {(levels) => (
          <ul class="rows">
            {levels.map((level) => (
              <LevelRow key={level.scope} level={level} change={(Draw) => change({ scope: level.scope, Draw })} />
            ))}
          </ul>
        )}
      </Paged>
      {was && changing && <changing.Draw key={was.scope} was={was} />}
      <Form title="Open a level" about="It holds for a Yes, and stands for ever. Within a floor it is a room." verb="Open it" send={open}>
        <Field label="Name" name="name" required placeholder="ops" />
        <LevelField label="Within" none="The universe" />
      </Form>
    </>
  );
}
