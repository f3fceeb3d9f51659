import type { ReactNode } from "react";
import { type Rights, useRights } from "../base/queries";

/** Leaves out controls that the server would refuse. */
export function IfMay({ to, children }: { to: keyof Rights; children: ReactNode }) {
  return useRights()[to] && children;
}
