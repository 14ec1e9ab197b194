//! Room for the lists that have an item for each record of a session.

/// Past this many bytes a list gets [`AMPLE`] room.
const LONG: usize = 1 << 20;

/// So much is mapped apart from the heap, where it costs nothing until it is written to and grows
/// without being copied. A list that doubles within the heap leaves a hole as large as itself.
const AMPLE: usize = 40 << 20;

/// Appends an item, and gives it back.
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> &mut T {
    if list.len() == list.capacity() && (LONG..AMPLE).contains(&size_of_val(&list[..])) {
        // Where address space is limited, it grows as any other does.
        _ = list.try_reserve(AMPLE / size_of::<T>());
    }
    list.push_mut(item)
}
