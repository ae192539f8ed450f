import type { DriverName } from "../launch/plan.ts";
import type { Session, SessionContext } from "../launch/session.ts";
import { StreamSession } from "./stream.ts";

const DRIVERS: Record<DriverName, (context: SessionContext) => Promise<Session>> = {
  stream: (context) => Promise.resolve(new StreamSession(context)),
  acp: async (context) => new (await import("./acp/session.ts")).AcpSession(context),
  interface: async (context) => new (await import("./interface.ts")).InterfaceSession(context),
};

/** A session that has started nothing yet. */
export function openSession(driver: DriverName, context: SessionContext): Promise<Session> {
  return DRIVERS[driver](context);
}
