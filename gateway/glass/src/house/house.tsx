import { Heading, Tabs } from "../parts/parts";
import { Allowances } from "./allowances";
import { Crew } from "./crew";
import { Levels } from "./levels";
import { Minds } from "./minds";
import { Notifiers } from "./notifiers";
import { People } from "./people";
import { Policies } from "./policies";
import { TheRecord } from "./record";
import { Shelf } from "./shelf";
import { Toolsets } from "./toolsets";

const parts = [
  { id: "", label: "Levels", Draw: Levels },
  { id: "people", label: "People", Draw: People },
  { id: "crew", label: "Crew", Draw: Crew },
  { id: "shelf", label: "Shelf", Draw: Shelf },
  { id: "toolsets", label: "Toolsets", Draw: Toolsets },
  { id: "policies", label: "Policies", Draw: Policies },
  { id: "notifiers", label: "Notifiers", Draw: Notifiers },
  { id: "minds", label: "Minds", Draw: Minds },
  { id: "allowances", label: "Allowances", Draw: Allowances },
  { id: "record", label: "Record", Draw: TheRecord },
] as const;

export function House({ id }: { id: string }) {
  const part = parts.find((p) => p.id === id) ?? parts[0];
  return (
    <div class="view">
      <Heading title="House" about="Who and what lives in this cell, and the record of all that they did." />
      <Tabs view="house" current={part.id} tabs={parts.map((p) => [p.id, p.label])} />
      <part.Draw />
    </div>
  );
}
