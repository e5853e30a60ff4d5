import { useEffect, useState } from "preact/hooks";
import { asRefusal, inquire, type Refusal } from "../door/call";
import type { ReadInvitationResponse } from "../door/types";
import { useAction } from "../door/use";
import { Button } from "../parts/button";
import { submits } from "../parts/form";
import { Icon } from "../parts/icon";
import { Failure } from "../parts/parts";
import { QR } from "../parts/qr";
import { route } from "../route";
import { takeSeat } from "../seating";
import { makePasskey, passkeysWorkHere } from "./passkey";
import { Elsewhere } from "./ways";

export const invitationIn = (path: string) => /^invitation=(\w*)/.exec(path)?.[1];

const unusable = "This invitation was used, is too old, or still waits for a master’s Yes. If you did not use it, tell a master.";

/** Where someone who was invited makes a passkey, or takes an authenticator, that nobody else has seen. */
export function Invited({ invitation }: { invitation: string }) {
  const [{ offer, unread }, setRead] = useState<{ offer?: ReadInvitationResponse; unread?: Refusal }>({});
  const { run, busy, error } = useAction();
  const read = () => inquire<ReadInvitationResponse>("invitations:read", { invitation });
  useEffect(() => {
    read().then(
      (given) => setRead({ offer: given }),
      (thrown) => setRead({ unread: asRefusal(thrown) }),
    );
  }, [invitation]);
  const accept = async (proof: object) => {
    await takeSeat("invitations:accept", { invitation, ...proof });
    history.replaceState(null, "", "#/");
    route.set("");
  };
  const withPasskey = async () => {
    const { passkey } = await read(); // afresh, since the page may have lain open
    if (passkey) await accept({ passkey: await makePasskey(passkey) });
  };
  return (
    <main class="seating">
      <p class="brand">
        <Icon name="cell" /> Cellward
      </p>
      <section class="card stack">
        <h1>{offer ? `You are invited as ${offer.name}` : "An invitation"}</h1>
        {offer && (
          <>
            <p>You will read and ask at {offer.scope}. The link works once.</p>
            {passkeysWorkHere ? (
              <Button look="primary" off={busy} act={() => run(withPasskey)}>
                Make a passkey
              </Button>
            ) : (
              <Elsewhere />
            )}
            <details>
              <summary>Use an authenticator app instead</summary>
              <form
                class="stack"
                onSubmit={submits((field) => run(() => accept({ otpauth_ticket: offer.otpauth_ticket, code: field("code") })))}
              >
                <QR text={offer.otpauth_uri} label="QR code for your authenticator" />
                <p class="quiet">
                  Or type the key: <code>{/[?&]secret=(\w+)/.exec(offer.otpauth_uri)?.[1]}</code>
                </p>
                <label>
                  The code that it then gives
                  <input name="code" required autocomplete="one-time-code" inputMode="numeric" />
                </label>
                <Button submits look="" off={busy}>
                  Use this authenticator
                </Button>
              </form>
            </details>
          </>
        )}
        <Failure error={unread} barred={unusable} />
        <Failure error={error} barred="Reload the page, and try again." />
      </section>
    </main>
  );
}
