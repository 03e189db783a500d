// Fair share, as `xce shares` has it.
import { element } from "../dom.js";
import { duration, percent, plural } from "../format.js";
import { card, linkTo } from "./card.js";
import { localTable, numberColumn, paging, textColumn } from "./table.js";

const holderName = (holder) => (holder.group ? holder.path : [holder.path.slice(0, -holder.name.length), linkTo("users", holder.name)]);
const priority = new Intl.NumberFormat(undefined, { minimumFractionDigits: 3, maximumFractionDigits: 3 }).format;

const columns = [
  textColumn("Holder", "path", holderName),
  numberColumn("Shares", "shares"), numberColumn("Entitled to", "entitled", percent), numberColumn("Holds", "held", percent),
  numberColumn("Priority", "priority", priority), numberColumn("Slots", "slots"), numberColumn("Waiting", "pending"),
  numberColumn("Recent CPU time", "cpu_time_s", duration),
];

// sharesCard is null where there is no fair share. scope may have a user or a queue.
export async function sharesCard({ address, reader }, { user, queue } = {}) {
  const trees = (await reader.get("shares"))
    .filter((tree) => !queue || tree.queues.includes(queue))
    .map((tree) => ({ ...tree, holders: user ? lineOf(user, tree.holders) : tree.holders }))
    .filter((tree) => tree.holders.length > 0);
  if (trees.length === 0) return null;
  return card({ id: "shares", title: "Fair share" }, trees.map((tree, i) => element("div", { "data-key": tree.queues.join() },
    element("h3", {}, `${tree.queues.length === 1 ? "Queue" : "Queues"} ${tree.queues.join(", ")}`),
    localTable({
      columns, rows: tree.holders, key: (holder) => holder.path, place: paging(address, { sort: "path", prefix: `shares${i}.`, size: 20 }),
      summary: tree.holders.length > 5 && plural(tree.holders.length, "holder"),
    }))));
}

// lineOf returns a user's own holders, and the groups above those.
function lineOf(user, holders) {
  const own = holders.filter((holder) => !holder.group && holder.name === user);
  return holders.filter((holder) => own.some(({ path }) => `${path}/`.startsWith(`${holder.path}/`)));
}
