import type { Spend, Time } from "../door/types";

export type Red = { subject: string; words: string; marker: string; since: Time };
export type Remedy = { status: string; levers: string[]; words: string; ask_id: string; hold_id: string; marker: string; began_at: Time };

export type Watch = {
  name: string;
  metric: string;
  comparison: string;
  threshold: number;
  grace: string;
  state: string;
  words: string;
  built_in: boolean;
  reds: Red[];
  remedies: Remedy[];
};

export type Metric = { name: string; about: string };
export type Measurement = { name: string; value?: number | null; words: string };
export type Grading = { on: boolean; mind: string; one_in: number; usd_per_day: number; spend_today: Spend | null };
export type Purpose = { id: string; words: string; status: string; wakes_on: string; runs: string; marker: string };
