import { Heading, Tabs } from "../parts/parts";
import { Allowances } from "./allowances";
import { Crew } from "./crew";
import { Levels } from "./levels";
import { Manifest } from "./manifest";
import { Minds } from "./minds";
import { Notifiers } from "./notifiers";
import { Peers } from "./peers";
import { People } from "./people";
import { Policies } from "./policies";
import { Shelf } from "./shelf";
import { SignIn } from "./signin";
import { Toolsets } from "./toolsets";

const parts = [
  { id: "", label: "Levels", Draw: Levels },
  { id: "people", label: "People", Draw: People },
  { id: "sign-in", label: "Sign-in", Draw: SignIn },
  { id: "minds", label: "Minds", Draw: Minds },
  { id: "shelf", label: "Shelf", Draw: Shelf },
  { id: "crew", label: "Crew", Draw: Crew },
  { id: "toolsets", label: "Toolsets", Draw: Toolsets },
  { id: "policies", label: "Policies", Draw: Policies },
  { id: "notifiers", label: "Notifiers", Draw: Notifiers },
  { id: "peers", label: "Peers", Draw: Peers },
  { id: "allowances", label: "Allowances", Draw: Allowances },
  { id: "manifest", label: "Manifest", Draw: Manifest },
] as const;

export function House({ id }: { id: string }) {
  const part = parts.find((p) => p.id === id) ?? parts[0];
  return (
    <div class="view">
      <Heading title="House" about="Who and what lives in this cell, and the rules that they live by." />
      <Tabs view="house" current={part.id} tabs={parts.map((p) => [p.id, p.label])} />
      <part.Draw />
    </div>
  );
}
