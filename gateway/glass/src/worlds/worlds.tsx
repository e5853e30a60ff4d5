import type { World } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { Heading, Paged, Row, When } from "../parts/parts";
import { href } from "../route";
import { Start } from "./start";
import { WorldView } from "./world";

export function Worlds({ id }: { id: string }) {
  return (
    <div class="view" key={id}>
      {id ? <WorldView id={id} /> : <AllWorlds />}
    </div>
  );
}

function AllWorlds() {
  const { seat } = useHere();
  const list = useList<World>("worlds", "worlds", "world ask", 10);
  return (
    <>
      <Heading title="Worlds" about="Simulations that run in the cell. Bodies, people and simple policies take the turns." />
      <Start />
      <h2>Runs</h2>
      <Paged list={list} empty="No world has run here yet. Choose one above, and start it.">
        {(worlds) => (
          <ul class="rows">
            {worlds.map((world) => (
              <Row
                key={world.id}
                name={<a href={href("worlds", world.id)}>{world.name || world.id}</a>}
                states={[world.status]}
                side={<When at={world.started_at} />}
              >
                {world.summary.replace(/\sState hash: \w+$/, "") ||
                  (world.turns.some(({ player }) => player === `person:${seat.person}`) ? "It is your turn." : `Round ${world.round}`)}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
