// What the page reads of the messages in proto/cellward/v1/studio.proto.

import type { Int64, Time } from "../door/types";

export type GraphNode = { name: string; next: string[]; tools: string[] };
export type Template = { text: string; about: string; tools: string[]; graph: GraphNode[]; cases: number; worlds: number };
export type Draft = {
  name: string;
  revision: number;
  by: string;
  at: Time;
  template: Template;
  standing_version: number;
  differs_in: string[];
  experiment_id: string;
  experiment_status: string;
};
export type Version = { version: number; by: string; at: Time; stands: boolean; stood: boolean; template: Template };
export type Trial = {
  arm: string;
  name: string;
  seed?: Int64;
  ask_id: string;
  outcome: string;
  why: string;
  score?: number;
  withheld: string[];
};
export type Experiment = {
  id: string;
  body: string;
  room: string;
  status: string;
  harness: boolean;
  started_by: string;
  started_at: Time;
  marker: string;
  candidate_version: number;
  standing_version: number;
  template: Template;
  trials_planned: number;
  trials_ended: number;
  trials: Trial[];
  verdicts: { reviewer: string; verdict: string; words: string; ask_id: string }[];
  summary: string;
};
export type Hop = { n: number; kind: string; node: string; text: string; calls: { tool: string }[]; is_error: boolean; withheld: boolean };
