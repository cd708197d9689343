// A server that answers each line with a line. The line says what to do.
use std::io::BufRead;

#[inline(never)]
fn alpha(n: usize) -> usize { n + 1 }

#[inline(never)]
fn beta(n: usize) -> usize { n * 3 }

#[inline(never)]
fn item(index: usize) -> usize { [1, 2, 3][index] }

fn answer(line: &str) -> usize {
    match line.as_bytes()[0] {
        b'a' => alpha(1),
        b'b' => beta(1),
        b't' => (0..4).map(|n| std::thread::spawn(move || beta(n))).map(|t| t.join().unwrap()).sum(),
        b'r' => std::panic::catch_unwind(|| item(line.len())).unwrap_or(9),
        b's' => std::process::Command::new("sh").args(["-c", "exit 5"]).status().unwrap().code().unwrap() as usize,
        _ => item(line.len()),
    }
}

fn main() {
    for line in std::io::stdin().lock().lines() {
        println!("{}", answer(&line.unwrap()));
    }
}
