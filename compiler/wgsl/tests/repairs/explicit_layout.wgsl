struct Item {
    tag: u32,
    @align(16) pair: array<u32, 2>,
}

struct Buffer {
    first: Item,
    rest: array<Item>,
}

@group(0) @binding(0) var<storage, read_write> out: Buffer;

var<workgroup> staged: array<Item, 2>;
var<private> kept = Item(7, array(8, 9));

@compute @workgroup_size(1)
fn main() {
    out.first = Item(1, array(2, 3));
    staged[1] = out.first;
    var local = staged[1];
    local.pair[1] += kept.pair[1];
    out.rest[0] = local;
}
