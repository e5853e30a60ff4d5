/** A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. */
const cell = (text: string) => `"${text.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;

/** Rows as a file that a spreadsheet opens as text, in UTF-8. */
export const csv = (rows: string[][]) => new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], { type: "text/csv" });
