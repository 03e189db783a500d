// The address holds the whole view, as #/SECTION/NAME?PARAMETERS, so that Reload, Back and a link all keep it.

export function readAddress() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
  const [section, ...rest] = path.split("/");
  const name = decode(rest.join("/"));
  const parameters = Object.fromEntries(new URLSearchParams(query));
  return { path, section, name, parameters, with: (changes) => addressOf(section, name, { ...parameters, ...changes }) };
}

export function addressOf(section, name = "", parameters = {}) {
  const readable = encodeURIComponent(name).replaceAll("%5B", "[").replaceAll("%5D", "]");
  const query = queryOf(parameters);
  return `#/${section}${readable && `/${readable}`}${query && `?${query}`}`;
}

// queryOf leaves out the parameters that are not set.
export const queryOf = (parameters) => `${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
