// Tables that sort and page by links. A column is { label, cell(row) }, and may have:
//   sort      the key that it sorts by, with "-" before it if the greatest should come first
//   value     for localTable, the function that gives what a row is sorted by
//   kind      a class for its cells, such as "number"
import { element } from "../dom.js";
import { compareText, number } from "../format.js";
import { empty } from "./card.js";

// The API skips no more rows than this.
const mostSkipped = 100_000;

// paging reads a table's order and page from the address. A prefix tells apart the tables of one page.
export function paging(address, { sort: byDefault, size = 50, prefix = "" }) {
  const sort = address.parameters[`${prefix}sort`] || byDefault;
  const lastPage = Math.floor(mostSkipped / size) + 1;
  const page = Math.min(Math.max(parseInt(address.parameters[`${prefix}page`]) || 1, 1), lastPage);
  return {
    sort, page, lastPage, offset: (page - 1) * size, limit: size,
    sortedBy: (key) => address.with({ [`${prefix}sort`]: key === byDefault ? "" : key, [`${prefix}page`]: "" }),
    atPage: (n) => address.with({ [`${prefix}page`]: n === 1 ? "" : n }),
  };
}

export const pagingQuery = ({ sort, offset, limit }) => ({ sort, offset, limit });

const keyOf = (sort) => sort.replace(/^-/, "");
const isDescending = (sort) => sort.startsWith("-");
const reversed = (sort) => (isDescending(sort) ? keyOf(sort) : `-${sort}`);

// table shows one page of rows. summary says what they all add up to.
export function table({ columns, rows, key, place, total = rows.length, summary, ifEmpty, kind = "" }) {
  if (total === 0) return empty(ifEmpty);
  return [
    summary && element("p", { class: "total" }, summary),
    element("table", { class: kind },
      element("thead", {}, element("tr", {}, columns.map((column) => heading(column, place)))),
      element("tbody", {}, rows.map((row) => element("tr", { "data-key": key(row) }, columns.map((column) => cell(column, row)))))),
    total > rows.length && pager(place, rows.length, total),
  ];
}

// localTable sorts and pages rows that are all at hand.
export function localTable({ columns, rows, place, ...rest }) {
  const { value } = columns.find(({ sort }) => sort && keyOf(sort) === keyOf(place.sort)) ?? columns[0];
  const compare = (a, b) => (typeof a === "string" ? compareText(a, b) : a - b);
  const sorted = rows.toSorted((a, b) => compare(value(a), value(b)) * (isDescending(place.sort) ? -1 : 1));
  return table({ columns, rows: sorted.slice(place.offset, place.offset + place.limit), total: rows.length, place, ...rest });
}

export const textColumn = (label, field, cell = (row) => row[field]) => ({ label, sort: field, value: (row) => row[field], cell });

export const numberColumn = (label, field, format = number) =>
  ({ label, kind: "number", sort: `-${field}`, value: (row) => row[field] ?? 0, cell: (row) => format(row[field] ?? 0) });

function heading({ label, sort, kind }, place) {
  if (!sort || !place) return element("th", { scope: "col", class: kind }, label);
  const isSorted = keyOf(sort) === keyOf(place.sort);
  const direction = isDescending(place.sort) ? "descending" : "ascending";
  return element("th", { scope: "col", class: kind, "aria-sort": isSorted && direction },
    element("a", { href: place.sortedBy(isSorted ? reversed(place.sort) : sort) }, label));
}

const cell = ({ label, kind, cell }, row) => element("td", { class: kind, "data-label": label }, cell(row));

function pager({ page, lastPage, offset, limit, atPage }, shown, total) {
  const last = Math.min(Math.ceil(total / limit), lastPage);
  // A step that leads nowhere stays a link, or it would drop the focus on the last page.
  const step = (label, to, isPossible) => element("a", { href: atPage(isPossible ? to : page), "aria-disabled": !isPossible && "true" }, label);
  return element("div", { class: "pager" },
    element("span", {}, shown ? `${number(offset + 1)}–${number(offset + shown)} of ${number(total)}` : "Past the end"),
    step("Previous", Math.min(page - 1, last), page > 1), step("Next", page + 1, page < last));
}
