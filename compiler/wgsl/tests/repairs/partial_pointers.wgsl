@group(0) @binding(0) var<storage, read_write> out: array<u32>;

struct Cell {
    pad: u32,
    items: array<u32, 3>,
}

var<private> cells: array<Cell, 2>;
var<private> at = 1;

fn swap(a: ptr<function, u32>, b: ptr<function, u32>) {
    let kept = *a;
    *a = *b;
    *b = kept;
}

fn swap_ends(items: ptr<function, array<u32, 3>>) {
    swap(&items[0], &items[2]);
}

// The pointer was made before the index changed, and must stay where it was.
fn set_after_moving(slot: ptr<private, u32>) {
    at = 0;
    *slot = 42;
}

@compute @workgroup_size(1)
fn main() {
    var local = Cell(0, array(1, 2, 3));
    var whole = 9u;
    swap_ends(&local.items);
    swap(&whole, &local.items[at]);
    set_after_moving(&cells[at].items[at]);
    out[0] = local.items[0] * 100 + local.items[1] * 10 + local.items[2];
    out[1] = whole;
    out[2] = cells[1].items[1];
}
