import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Level } from "../door/types";
import { useAction, useAll } from "../door/use";
import { Button } from "./button";
import { Failure } from "./parts";

/** Gives what a form's field has, without the spaces around it. */
export type Fields = (name: string) => string;

/** Has a form run a function of its fields, in place of leaving the page. */
export const submits = (handle: (field: Fields, form: HTMLFormElement) => void) => (event: Event) => {
  event.preventDefault();
  const form = event.currentTarget as HTMLFormElement;
  const fields = new FormData(form);
  handle((name) => String(fields.get(name) ?? "").trim(), form);
};

/** The names in a field, however they are parted. */
export const namesIn = (text: string) => text.split(/[\s,;]+/).filter(Boolean);

export const takeFocus = (element: HTMLElement | null) => element?.focus();

type FormProps = {
  title: string;
  about?: ComponentChildren;
  verb: string;
  send: (field: Fields) => Promise<unknown>;
  after?: ComponentChildren;
  /** It has come at a click elsewhere, and so is brought into view. */
  focused?: boolean;
  children: ComponentChildren;
};

/** A card of fields, with the button that sends them and what the door said against them. */
export function Form({ title, about, verb, send, after, focused, children }: FormProps) {
  const { run, busy, error } = useAction();
  return (
    <form
      ref={focused ? takeFocus : undefined}
      tabIndex={-1}
      class="card stack"
      aria-label={title}
      onSubmit={submits((field) => run(() => send(field)))}
    >
      <h2>{title}</h2>
      {about && <p class="quiet">{about}</p>}
      <div class="fields">{children}</div>
      <div class="line">
        <Button submits look="primary" off={busy}>
          {verb}
        </Button>
      </div>
      <Failure error={error} />
      {after}
    </form>
  );
}

type FieldProps = { label: string; name: string; wide?: boolean; required?: boolean; type?: "number" | "date" } & Partial<
  Record<"placeholder" | "defaultValue" | "min" | "max" | "step" | "list", string>
>;

export function Field({ label, wide, ...input }: FieldProps) {
  return (
    <label class={wide ? "wide" : undefined}>
      {label}
      <input autocomplete="off" autocapitalize="none" spellcheck={false} {...(input as object)} />
    </label>
  );
}

const ranks = ["Universe", "Floor", "Room"];

/** A level in words, such as "Floor ops". */
export function levelName(scope: string): string {
  const path = scope.split("/");
  return `${ranks[path.length - 1]} ${path.at(-1)?.slice(2)}`;
}

/** A choice among the levels, named scope. Left alone, it is empty or was. */
export function LevelField({ label = "Level", none = "The whole cell", was = "" }: { label?: string; none?: string; was?: string }) {
  const [chosen, choose] = useState(was.includes("/") ? was : "");
  const scopes = useAll<Level>("levels", "level")?.flatMap(({ scope, experiment }) => (scope.includes("/") && !experiment ? [scope] : []));
  return (
    <label>
      {label}
      <select name="scope" value={chosen} onChange={(event) => choose(event.currentTarget.value)}>
        <option value="">{none}</option>
        {(scopes ?? [chosen].filter(Boolean)).map((scope) => (
          <option key={scope} value={scope}>
            {scope.split("/").length > 2 && `${levelName(scope.slice(0, scope.lastIndexOf("/")))}, `}
            {levelName(scope)}
          </option>
        ))}
      </select>
    </label>
  );
}

export type Chosen = { name: string; text: string };

/** Reads files as they are chosen, and then forgets them, so that one which is mended and chosen again is read again. */
export function FileField({
  label,
  accept,
  multiple,
  take,
}: {
  label: string;
  accept: string;
  multiple?: boolean;
  take: (files: Chosen[]) => void;
}) {
  const { run, error } = useAction();
  const read = async (input: HTMLInputElement) => {
    const files = [...(input.files ?? [])];
    input.value = "";
    take(await Promise.all(files.map(async (file) => ({ name: file.name, text: await textOf(file) }))));
  };
  return (
    <>
      <label class="button file">
        {label}
        <input type="file" accept={accept} multiple={multiple} onChange={({ currentTarget }) => run(() => read(currentTarget))} />
      </label>
      <Failure error={error} />
    </>
  );
}

async function textOf(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8; save it as that, and choose it again`);
  }
}

type CodeProps = { label: string; text: string; placeholder?: string; rows?: number; write: (text: string) => void };

/** A box for YAML or JSON. Its lines are numbered, since a door's errors name them. */
export function CodeField({ label, text, placeholder, rows = 14, write }: CodeProps) {
  const lines = text.split("\n").length;
  return (
    <label class="whole">
      {label}
      <span class="code-box">
        <span class="gutter" aria-hidden="true" data-lines={Array.from({ length: lines }, (_, i) => i + 1).join("\n")} />
        <textarea
          wrap="off"
          rows={Math.max(rows, lines + 1)}
          value={text}
          placeholder={placeholder}
          required
          autocapitalize="none"
          spellcheck={false}
          onInput={(event) => write(event.currentTarget.value)}
        />
      </span>
    </label>
  );
}
