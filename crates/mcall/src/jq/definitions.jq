# What jq has and jaq's library lacks, or defines otherwise.
def cell(text): if isstring then text elif . == null then "" elif . < [] then tojson
  else error("\(type) (\(tojson)) is not valid in a row") end;
def row($separator; text): reduce (.[] | cell(text)) as $cell (null; if . then . + $separator else "" end + $cell) // "";
def join($separator): row($separator; .);
def replace($old; $new): . / $old | join($new);
def @csv: row(","; "\"" + replace("\""; "\"\"") + "\"");
def @tsv: row("\t"; replace("\\"; "\\\\") | replace("\t"; "\\t") | replace("\n"; "\\n") | replace("\r"; "\\r"));
def IN(values): . as $value | any(values; . == $value);
def IN(source; values): any(source == values; .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def without($path): if $path == [] then null elif getpath($path[:-1]) == null then .
  else getpath($path[:-1]) |= if isobject then with_entries(select(.key != $path[-1]))
    elif ($path[-1] | isnumber) and isarray and ($path[-1] < 0 or $path[-1] >= length) then .
    else .[$path[-1]] |= empty end
  end;
def from_start($path): . as $root | reduce $path[] as $key ([]; . as $above
  | (if $key | isnumber and . < 0 then $root | getpath($above) | length else 0 end) as $length
  | . + [if $length > 0 and $length + $key >= 0 then $length + $key else $key end]);
def delpaths($paths): reduce ([from_start($paths[])] | unique | reverse[]) as $path (.; without($path));
def del(paths): delpaths([path(paths)]);
def from_entries: reduce .[] as $entry ({}; .[$entry | .key // .k // .name // .Key // .Name | tostring] =
  ($entry | if has("value") then .value elif has("v") then .v else .Value end));
def leaf_paths: paths(scalars);
