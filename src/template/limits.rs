//! Limits the work that a template can do. Tera has no limits on loops or value sizes, so the
//! compiler inserts counting filters wherever a value can grow or a loop can start.

use std::cell::Cell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

use super::program::MAX_OUTPUT;

const MAX_ITERATIONS: usize = 1_000_000;
/// The total number of bytes that may pass through filters and variables.
const MAX_WORK: usize = 512 << 20;
const MAX_TIME: Duration = Duration::from_secs(10);
const MAX_DEPTH: usize = 128;
const MEASURE: &str = "__weigh";
const IN_TIME: &str = "__in_time";
/// The tag that checks the time limit at the start of each loop iteration.
pub const ITERATION_START: &str = "set __turn=true|__in_time";
const ITERATIONS: &str = "__turns";
/// The code that is inserted before a filter to measure its input.
pub const MEASURE_INPUT: &str = "|__weigh";
/// This pair and the next two wrap the item, the list and the condition of a list comprehension.
pub const MEASURE_ITEM: [&str; 2] = ["(", ") | __weigh "];
pub const COUNT_ITERATIONS: [&str; 2] = ["(", ") | __turns "];
pub const CHECK_TIME: [&str; 2] = ["(true | __in_time) and (", ")"];

thread_local! {
    static ITERATIONS_DONE: Cell<usize> = const { Cell::new(0) };
    static STARTED: Cell<Option<Instant>> = const { Cell::new(None) };
    static WORK_DONE: Cell<usize> = const { Cell::new(0) };
}

pub fn register(tera: &mut Tera) {
    tera.register_filter(MEASURE, |value: Value, _: Kwargs, _: &State| {
        measure(&value).map(|()| value)
    });
    tera.register_filter(IN_TIME, |value: Value, _: Kwargs, _: &State| {
        check_time().map(|()| value)
    });
    tera.register_filter(ITERATIONS, count_iterations);
    // `replace` and `join` can square a value's size in one step, so these versions check the size
    // before they build the result.
    tera.register_filter("replace", replace);
    tera.register_filter("join", join);
    // Tera's own `unique` takes quadratic time.
    tera.register_filter("unique", unique);
}

pub fn reset() {
    ITERATIONS_DONE.set(0);
    WORK_DONE.set(0);
    STARTED.set(Some(Instant::now()));
}

/// Limits the work that no filter measures, such as comparing huge values repeatedly. The limit
/// applies only to long loops, so that a stalled machine does not fail an ordinary template.
fn check_time() -> TeraResult<()> {
    if ITERATIONS_DONE.get() > 1000 && STARTED.get().is_some_and(|start| start.elapsed() > MAX_TIME)
    {
        return Err(Error::message(format!("its loops take more than {MAX_TIME:?}")));
    }
    Ok(())
}

/// Appends the inside of a tag, with counting filters added. `head` holds the words before the
/// expression.
pub fn write_tag(code: &mut String, head: &[&str], write_expression: impl FnOnce(&mut String)) {
    let filter = match head {
        ["for", ..] => Some(ITERATIONS),
        ["set" | "set_global", ..] => Some(MEASURE),
        _ => None,
    };
    for word in head {
        code.push_str(word);
        code.push(' ');
    }
    code.extend(filter.map(|_| '('));
    write_expression(code);
    if let Some(filter) = filter {
        code.extend([")|", filter]);
    }
}

fn count_iterations(list: Value, _: Kwargs, _: &State) -> TeraResult<Value> {
    ITERATIONS_DONE.set(ITERATIONS_DONE.get() + list.len().unwrap_or(0));
    if ITERATIONS_DONE.get() > MAX_ITERATIONS {
        return Err(Error::message(format!(
            "its loops take more than {MAX_ITERATIONS} iterations"
        )));
    }
    Ok(list)
}

/// Adds the size of a value to the work done, and checks the size, work and time limits.
fn measure(value: &Value) -> TeraResult<()> {
    let mut size = 0;
    add_size(value, 0, &mut size)?;
    WORK_DONE.set(WORK_DONE.get() + size);
    if WORK_DONE.get() > MAX_WORK {
        return Err(Error::message(format!("it processes more than {} MiB", MAX_WORK >> 20)));
    }
    check_time()
}

fn add_size(value: &Value, depth: usize, size: &mut usize) -> TeraResult<()> {
    *size += size_of::<Value>() + value.as_str().map_or(0, str::len);
    check_size(*size)?;
    if depth > MAX_DEPTH {
        return Err(Error::message(format!("a value nests more than {MAX_DEPTH} levels deep")));
    }
    let entries = value.as_map().into_iter().flat_map(|map| map.values());
    let mut children = value.as_array().into_iter().flatten().chain(entries);
    children.try_for_each(|child| add_size(child, depth + 1, size))
}

fn check_size(size: usize) -> TeraResult<()> {
    if size > MAX_OUTPUT {
        return Err(Error::message(format!("a value grows past {} MiB", MAX_OUTPUT >> 20)));
    }
    Ok(())
}

fn replace(text: &str, arguments: Kwargs, _: &State) -> TeraResult<String> {
    let (from, to): (&str, &str) = (arguments.must_get("from")?, arguments.must_get("to")?);
    check_size(text.matches(from).count().saturating_mul(to.len()))?;
    Ok(text.replace(from, to))
}

fn join(items: &[Value], arguments: Kwargs, _: &State) -> TeraResult<String> {
    let separator: &str = arguments.get("sep")?.unwrap_or_default();
    check_size(items.len().saturating_mul(separator.len()))?;
    Ok(items.iter().map(Value::to_string).collect::<Vec<_>>().join(separator))
}

fn unique(items: &[Value], _: Kwargs, _: &State) -> Vec<Value> {
    let mut seen = HashSet::new();
    let is_new = |item: &&Value| {
        let mut json = serde_json::to_value(item).unwrap_or_default();
        json.sort_all_objects();
        seen.insert(json.to_string())
    };
    items.iter().filter(is_new).cloned().collect()
}
