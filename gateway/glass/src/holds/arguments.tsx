import { useMemo } from "preact/hooks";
import { Exact } from "./exact";

/** What the page reads of a JSON Schema. A server wrote it, so no part is sure to be there or of this type. */
type Schema = { title?: unknown; description?: unknown; properties?: Record<string, Schema>; items?: Schema } | undefined;

/** A number as it was written, which a double may not keep. */
class Digits {
  constructor(readonly text: string) {}
}

const mostValues = 300;

/** Returns nothing for a text that cannot be drawn as fields with nothing lost. */
function readExactly(text: string): object | undefined {
  let values = 0;
  const keep = (_: string, value: unknown, context?: { source?: string }) => {
    values++;
    if (values > mostValues || (typeof value === "number" && !context?.source)) throw new RangeError();
    return typeof value === "number" ? new Digits(context?.source ?? "") : value;
  };
  try {
    const read = JSON.parse(text, keep);
    return read instanceof Object && !(read instanceof Digits) ? read : undefined;
  } catch {
    return undefined;
  }
}

function readSchema(text: string): Schema {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A call's arguments as labelled fields, or as their bytes if they cannot be that. */
export function Arguments({ text, schema = "" }: { text: string; schema?: string }) {
  return useMemo(() => {
    const read = readExactly(text);
    if (!read) return <Bytes text={text} />;
    return Object.keys(read).length ? <Value value={read} schema={readSchema(schema)} /> : <p class="quiet">It has no arguments.</p>;
  }, [text, schema]);
}

export function Bytes({ text }: { text: string }) {
  return (
    <pre class="bytes">
      <Exact text={text} />
    </pre>
  );
}

/** A string that could be taken for another kind of value, or whose ends do not show. */
const needsQuotes = /^$|^[\s"]|\s$|^[-+\d.e]+$|^(true|false|null|\[\]|\{\})$/;

function Value({ value, schema }: { value: unknown; schema: Schema }) {
  if (value instanceof Digits) return <Grouped digits={value.text} />;
  if (typeof value === "string") return <Exact text={needsQuotes.test(value) ? `"${value}"` : value} />;
  if (!(value instanceof Object) || !Object.keys(value).length) return <code>{JSON.stringify(value)}</code>;
  const listed = Array.isArray(value);
  return (
    <dl class="arguments">
      {Object.entries(value).map(([key, item], i) => {
        const own = listed ? schema?.items : schema?.properties?.[key];
        return (
          <div key={key}>
            <dt>{listed ? i + 1 : <Label name={key} schema={own} />}</dt>
            <dd>
              <Value value={item} schema={own} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** A title never hides the key, since it is the key that the tool reads. */
function Label({ name, schema }: { name: string; schema: Schema }) {
  const [title, about] = [schema?.title, schema?.description].map((text) => (typeof text === "string" ? text.slice(0, 120) : ""));
  const adds = title && title.toLowerCase().replaceAll(" ", "_") !== name.toLowerCase();
  return (
    <>
      <Exact text={adds ? `${title} (${name})` : name} />
      {about && <span class="about">{about}</span>}
    </>
  );
}

/** A number, with gaps between its thousands that are no part of its text. */
function Grouped({ digits }: { digits: string }) {
  const [, whole = "", rest] = /^(-?\d+)(.*)$/.exec(digits) ?? [];
  const groups = whole.length > 40 ? [whole] : whole.split(/(?<=\d)(?=(?:\d{3})+$)/);
  return (
    <span class="number">
      {groups.map((group, i) => (
        <span key={i}>{group}</span>
      ))}
      {rest}
    </span>
  );
}
