import { Button } from "../parts/button";

type Props = { rows: string[][]; off?: boolean; play?: (cell: number) => void };

/** A grid of the board module. A free cell shows its number, row by row from 1, and can be played if there is a play. */
export function Board({ rows, off, play }: Props) {
  const cells = rows.map((row, y) => row.map((mark, x) => ({ n: y * row.length + x + 1, mark })));
  return (
    <table class={(rows[0]?.length ?? 0) > 7 ? "board fine" : "board"} aria-label="The board">
      <tbody>
        {cells.map((row) => (
          <tr key={row[0]?.n}>
            {row.map(({ n, mark }) => (
              <td key={n} class={mark ? "" : "quiet"}>
                {mark ||
                  (play ? (
                    <Button look="cell" label={`Play cell ${n}`} off={off} act={() => play(n)}>
                      {n}
                    </Button>
                  ) : (
                    n
                  ))}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
