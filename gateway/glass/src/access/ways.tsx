import type { SignInOffer } from "../door/types";
import { useAction, useDoor } from "../door/use";
import { Button } from "../parts/button";
import { Failure } from "../parts/parts";
import { atLocalhost, passkeysWorkHere, signLogin } from "./passkey";
import { leaveForProvider } from "./provider";

export const useProvider = () => useDoor<SignInOffer>("sign-in/offer", "sign-in", 60_000).data?.provider;

/** Says where passkeys work, on a page where they do not. */
export function Elsewhere() {
  const there = atLocalhost();
  return (
    <p class="quiet">
      {there ? <a href={there}>Passkeys work at localhost, and not at this address.</a> : "Passkeys work only at a host name, under HTTPS."}
    </p>
  );
}

/** The ways to a seat that take no code. */
export function Ways({ takeSeat }: { takeSeat: (door: string, proof: object) => Promise<void> }) {
  const provider = useProvider();
  const { run, busy, error } = useAction();
  return (
    <>
      {provider && (
        <Button look="primary" off={busy} act={() => run(leaveForProvider)}>
          Sign in with {provider}
        </Button>
      )}
      {passkeysWorkHere ? (
        <Button look="" off={busy} act={() => run(async () => takeSeat("seats:passkey", { passkey: await signLogin() }))}>
          Use a passkey
        </Button>
      ) : (
        <Elsewhere />
      )}
      <Failure error={error} barred={`That passkey does not seat you now.${provider ? " Sign in with the provider first." : ""}`} />
    </>
  );
}
