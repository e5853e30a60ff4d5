import { knock } from "../door/call";
import { download } from "../door/download";
import type { Checkpoint, Fact } from "../door/types";
import { useAction, useDoor, useList } from "../door/use";
import { useHere } from "../here";
import { Failure, Paged, Row, When } from "../parts/parts";
import { brief, some } from "../parts/words";

export function TheRecord() {
  const { cell } = useHere();
  const checkpoint = useDoor<Checkpoint>("checkpoint", "*").data;
  const facts = useList<Fact>("facts?newest_first=true", "facts", "*", 15);
  const { run, busy, error } = useAction();
  const save = (format: string) =>
    run(async () => download(`${cell.name}.${format}`, await (await knock(`record?format=${format}`)).blob()));
  return (
    <>
      <section class="card stack">
        <h2>{checkpoint ? some(checkpoint.size, "fact") : "Facts"}, signed by the cell</h2>
        <p class="quiet">
          Root <code>{checkpoint?.root}</code>
        </p>
        <div class="line">
          <button type="button" class="primary" aria-disabled={busy} onClick={() => save("jsonl")}>
            {busy ? "Exporting…" : "Export, signed"}
          </button>
          <button type="button" aria-disabled={busy} onClick={() => save("csv")}>
            Export as CSV
          </button>
          <span class="quiet">
            Anyone can check a signed export with <code>cellward record verify</code>.
          </span>
        </div>
        <Failure error={error} />
      </section>
      <Paged list={facts} empty="Nothing has happened within your level. Whatever does is kept here.">
        {(page) => (
          <ul class="rows">
            {page.map(({ seq, kind, at, chain, ref }) => (
              <Row
                key={seq}
                name={
                  <>
                    <span class="quiet">{seq}</span> {kind}
                  </>
                }
                side={<When at={at} />}
              >
                {chain
                  .slice(1)
                  .map((who) => brief(who, 24))
                  .join(" → ") || "the cell"}{" "}
                · {ref}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
