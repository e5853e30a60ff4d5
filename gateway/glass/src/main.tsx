import { render } from "preact";
import { Invited, invitationIn } from "./access/invitation";
import { comeBack } from "./access/provider";
import { asRefusal, token, unseated } from "./door/call";
import { receiveSeat } from "./door/carry";
import { finishLogin } from "./house/login";
import { route, takeLinkCode } from "./route";
import { Seating, takeSeat } from "./seating";
import { Shell } from "./shell";
import { Store, useStore } from "./store";

const claiming = new Store(false);

async function carryOn() {
  claiming.set(true);
  await Promise.all([comeBack(), receiveSeat()]);
  claiming.set(false);
}

async function followLink() {
  const code = takeLinkCode();
  if (code === undefined) return;
  claiming.set(true);
  await takeSeat("seats:link", { code }).catch((error) =>
    unseated.set(
      asRefusal(error).passing
        ? "The cell did not answer. Open the link again in a moment."
        : "That link has been used, or is too old. Get a new one.",
    ),
  );
  claiming.set(false);
}

function Glass() {
  const seat = useStore(token);
  const invitation = invitationIn(useStore(route));
  if (useStore(claiming)) return <main class="seating loading">Taking your seat…</main>;
  if (invitation !== undefined) return <Invited invitation={invitation} />;
  return seat ? <Shell key={seat} /> : <Seating />;
}

void carryOn().then(followLink);
void finishLogin();
route.watch(followLink);
render(<Glass />, document.getElementById("glass") ?? document.body);
