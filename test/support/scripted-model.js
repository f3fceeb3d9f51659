// The scripted model of `tenax/testing`, and the replies that only these tests need.
import { call } from "../../dist/library/replies.js";

export * from "../../dist/library/replies.js";
export * from "../../dist/library/scripted-model.js";

export const browse = (action, more) => call("browser", { action, ...more });
/** A browser's action on the element that the latest snapshot with it names so. */
export const onElement =
  (element, action, more) =>
  ({ results }) =>
    browse(action, {
      ref: /ref=(\w+)/.exec(results.findLast((text) => text.includes(element)).split(element)[1])[1],
      ...more,
    });
