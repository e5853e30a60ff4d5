import { AskRows } from "../chat/asks";
import type { Ask } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { Empty, Heading, Paged, Status } from "../parts/parts";
import { href } from "../route";
import { Nodes } from "./nodes";
import { Seam } from "./seam";
import { Topics } from "./topics";

export function CellMap() {
  const { cell } = useHere();
  const parked = useList<Ask>("asks?status=parked", "asks", "ask", 5);
  return (
    <div class="view">
      <Heading title="Map" about="This cell’s nodes, and the seams to its peers, as they are now." />
      <div class="card map">
        <section class="own">
          <Nodes />
          <h2>
            Cell {cell.name} <Status of={cell.mode} />
          </h2>
          <code class="did" title={cell.did}>
            {cell.did}
          </code>
        </section>
        <div class="seams">
          {cell.peers.map((peer) => (
            <Seam key={peer.name} peer={peer} />
          ))}
          {!cell.peers.length && (
            <Empty>
              This cell has no peers. <a href={href("house", "peers")}>Add one</a> to open a seam.
            </Empty>
          )}
        </div>
      </div>
      <h2>Parked asks</h2>
      <Paged list={parked} empty="Nothing is parked. An ask for a peer waits here while its seam is down.">
        {(asks) => <AskRows asks={asks} />}
      </Paged>
      <Topics />
    </div>
  );
}
