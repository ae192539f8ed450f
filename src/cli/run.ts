import { SummonError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import type { Selection } from "../route/route.ts";
import { reportOf } from "../service/report.ts";
import { startRun } from "../service/run.ts";
import { checkDelivery, deliver, type DeliveryFlags } from "./delivery.ts";
import { Narrator } from "./narrator.ts";
import { printLines } from "./print.ts";
import { type RequestFlags, requestSource } from "./request-source.ts";

export interface RunFlags extends Omit<Selection, "resume">, DeliveryFlags, RequestFlags {
  resume?: string;
  detach?: boolean;
}

/** `summon run`: hands a request to an agent, and delivers its answer or its failure. */
export async function run(flags: RunFlags, host: Host): Promise<number> {
  const { resume, detach } = flags;
  const narrator = new Narrator();
  const request = requestSource(flags, narrator.signal);
  if (detach && flags.output) {
    throw new SummonError("usage", "a detached run has no answer to write yet", "pass --output to `summon wait`");
  }
  const delivery = checkDelivery(flags);
  const result = await narrator.during(startRun({ selection: flags, request, resume, detach }, host, narrator));
  if (!detach) return await deliver(result, delivery, narrator.signal);
  printLines([flags.json ? JSON.stringify(reportOf(result.record, {})) : result.record.id]);
  return 0;
}
