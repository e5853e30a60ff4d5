import { Field } from "../parts/form";

export function PeriodFields({ from, to }: { from?: string; to?: string }) {
  return (
    <>
      <Field label="From" name="from" type="date" defaultValue={from} />
      <Field label="To" name="to" type="date" defaultValue={to} />
    </>
  );
}

/** The start of a day in this browser's zone, so many days after a date. */
function midnight(date: string, days: number): string | undefined {
  const day = new Date(`${date}T00:00`);
  day.setDate(day.getDate() + days);
  return Number.isNaN(day.getTime()) ? undefined : day.toISOString();
}

/** A door's since and until, for the whole of both days. */
export const period = (from = "", to = "") => ({ since: midnight(from, 0), until: midnight(to, 1) });
