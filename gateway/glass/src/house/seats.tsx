import { post } from "../door/call";
import type { Seat } from "../door/types";
import { useList } from "../door/use";
import { useHere } from "../here";
import { Sure } from "../parts/button";
import { Paged, Row, When } from "../parts/parts";

/** The seats and tokens that have not expired: this person's, or everyone's if they govern. */
export function Seats() {
  const own = useHere().seat.id;
  const list = useList<Seat>("seats", "seats", "seat person", 10);
  return (
    <>
      <h2>Seats and tokens</h2>
      <Paged list={list} empty="There are none.">
        {(seats) => (
          <ul class="rows">
            {seats.map(({ id, person, role, label, scope, expires_at, revoked }) => (
              <Row
                key={id}
                name={label ? `${person}’s token ${label}` : person}
                states={[revoked ? "revoked" : id === own ? "this browser" : ""]}
              >
                <p>
                  {role} at {scope}, until <When at={expires_at} />
                </p>
                {!revoked && id !== own && (
                  <p class="line levers">
                    <Sure
                      label={`End it: ${label || "seat"} ${id}`}
                      warning="It ends at once, with any seat or token that was made from it."
                      action={() => post(`seats/${id}:revoke`)}
                    >
                      End it
                    </Sure>
                  </p>
                )}
              </Row>
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
