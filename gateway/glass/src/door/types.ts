// What the page reads of the messages in proto/cellward/v1. A 64-bit integer is a string.

export type Int64 = string;
export type Time = string | null;
export type Page<Name extends string, Item> = Record<Name, Item[]> & { next_page_token: string };

export type Seat = { id: string; person: string; role: string; scope: string };
export type Spend = { tokens_in: Int64; tokens_out: Int64; usd: number };
export type Reading = { kind: string; target: string; note?: string; refusal?: string };
export type Notice = { seq: Int64; kind: string; id: string; ref: string };

export type Ask = {
  id: string;
  text: string;
  kind: string;
  status: string;
  target: string;
  reply: string;
  draft: string;
  asked_by: string;
  served_by: string;
  thumb: string;
  through: string[];
  edge: string;
  marker: string;
  parent: string;
  hold_id: string;
  session: string;
  journey: { at: Time; words: string }[];
  acts: { act: string; hold_id: string; outcome: "ran" | "error" | "unknown"; cell?: string }[];
  asked_at: Time;
  spend: Spend | null;
};

export type Hold = {
  id: string;
  ask_id: string;
  class: string;
  act: string;
  arguments: string;
  words: string;
  digest: string;
  status: string;
  why: string;
  scope: string;
  asked_by: string;
  decided_by: string;
  confirmed_by: string[];
  needs: { what: string; from: string[]; count: number }[];
  policies: string[];
  caller_left_at: Time | null;
  opened_at: Time;
  expires_at: Time;
  outcome: string;
  retry_id: string;
};
export type Impact = { touches: { kind: string; name: string; words: string }[] };

export type Marker = {
  id: string;
  kind: string;
  parent: string;
  ref: string;
  scope: string;
  words: string;
  status: string;
  by: string;
  at: Time;
  stop: string;
  children: Marker[];
  more: boolean;
};

export type Node = { name: string; http: string; voter: boolean; lacks: string[] };
export type Peer = {
  name: string;
  did: string;
  state: string;
  why: string;
  unanswered: number;
  parked: number;
  cut_until: Time;
  alarm: string;
};
export type Cell = { name: string; did: string; mode: string; leader: string; nodes: Node[]; peers: Peer[]; warnings: string[] };

export type Level = {
  scope: string;
  mode: string;
  experiment: boolean;
  approvers: string[];
  quorum: number;
  four_eyes: boolean;
  bodies: string[];
  people: string[];
  asks: Int64;
  intentions: Int64;
};
export type Person = { name: string; role: string; scope: string; status: string };
export type Enrolment = { name: string; otpauth_uri: string; hold_id: string };
export type Body = {
  name: string;
  scope: string;
  rung: string;
  about: string;
  mind: string;
  tools: string[];
  outside: boolean;
  built_in: boolean;
  version: number;
  criticality: string;
  classification: string;
  spend_today: Spend | null;
  usd_today?: number;
  tokens_today?: Int64;
};
export type Server = {
  name: string;
  rung: string;
  why: string;
  command: string[];
  url: string;
  url_env: string;
  set_aside: string[];
  sandbox: { read: string[]; write: string[]; network: boolean; off: boolean } | null;
  oauth: { issuer: string; grant: string } | null;
  logged_in: boolean;
};
export type Tool = { name: string; rung: string; class: string; description: string };
export type Mind = {
  name: string;
  api: string;
  url: string;
  url_env: string;
  model: string;
  spend: Spend | null;
  why: string;
  stand_in: string;
};
export type Checkpoint = { did: string; size: Int64; root: string };
export type Fact = { seq: Int64; kind: string; at: Time; chain: string[]; ref: string; subject: string };

export type Turn = { entity: string; player: string; ask_id: string; valid_actions: string[]; due_at: Time };
export type World = {
  id: string;
  name: string;
  status: string;
  started_by: string;
  started_at: Time;
  seed: Int64;
  seats: Record<string, string>;
  steps: number;
  round: number;
  turns: Turn[];
  variables: string[];
  summary: string;
};
export type Frame = { step: number; round: number; time: number; values: Record<string, number | string>; events: string[] };
