//! The values of an attribute's options.

use crate::counter::{BytesCount, CharsCount, Count, Counter, CyclesCount, IntoCounter, ItemsCount};
use std::borrow::{Borrow, Cow};
use std::fmt::Debug;
use tickbench_harness_common::Facts;

/// A benchmark's own options override those of the modules around it.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) is_ignored: bool,
    /// Empty unless set. 0 stands for every core.
    pub(crate) threads: Vec<usize>,
    pub(crate) facts: Facts,
}

macro_rules! counters {
    ($($name:ident($counter:ident)),*) => {$(
        pub fn $name(self, count: impl Count) -> Options {
            self.counter($counter::new(count))
        }
    )*};
}

impl Options {
    counters!(
        bytes_count(BytesCount),
        chars_count(CharsCount),
        cycles_count(CyclesCount),
        items_count(ItemsCount)
    );

    pub fn counter(mut self, counter: impl IntoCounter) -> Options {
        counter.into_counter().declare(&mut self.facts);
        self
    }

    pub fn ignore(self, is_ignored: bool) -> Options {
        Options { is_ignored, ..self }
    }

    pub fn threads<T: IntoThreads<KIND>, const KIND: u8>(self, threads: T) -> Options {
        Options { threads: threads.into_threads(), ..self }
    }

    pub fn unused<T>(self, _: impl FnOnce() -> T) -> Options {
        self
    }
}

/// A count, a switch or a list. `KIND` keeps the last from overlapping the others.
pub trait IntoThreads<const KIND: u8> {
    fn into_threads(self) -> Vec<usize>;
}

impl IntoThreads<0> for usize {
    fn into_threads(self) -> Vec<usize> {
        vec![self]
    }
}

impl IntoThreads<0> for bool {
    fn into_threads(self) -> Vec<usize> {
        vec![usize::from(!self)]
    }
}

impl<I: IntoIterator<Item: Borrow<usize>>> IntoThreads<1> for I {
    fn into_threads(self) -> Vec<usize> {
        self.into_iter().map(|count| *count.borrow()).collect()
    }
}

/// Benchmarks may take their argument by a `'static` reference.
pub fn leak_args<I: IntoIterator<Item: 'static>>(args: I) -> &'static [I::Item] {
    args.into_iter().collect::<Vec<_>>().leak()
}

/// Turns a reference to an item of `args` into what the function takes.
pub trait Arg<T> {
    fn get(self) -> T;
}

macro_rules! args {
    ($([$($generics:tt)*] $from:ty => $to:ty, |$item:ident| $value:expr;)*) => {$(
        impl<$($generics)*> Arg<$to> for $from {
            #[inline]
            fn get(self) -> $to {
                let $item = self;
                $value
            }
        }
    )*};
}

args! {
    [T] T => T, |item| item;
    [T: Copy] &T => T, |item| *item;
    [T: Copy] &&T => T, |item| **item;
    [T: Copy] &&&T => T, |item| ***item;
    ['a] &'a String => &'a str, |item| item;
    ['a, T: ?Sized + ToOwned] &'a Cow<'a, T> => &'a T, |item| item;
}

/// `(&Label(x)).text()` resolves to [`ByDisplay`] if it can, and else to [`ByDebug`].
pub struct Label<'a, T>(pub &'a T);

pub trait ByDisplay {
    fn text(&self) -> String;
}

impl<T: ToString> ByDisplay for Label<'_, T> {
    fn text(&self) -> String {
        self.0.to_string()
    }
}

pub trait ByDebug {
    fn text(&self) -> String;
}

impl<T: Debug> ByDebug for &Label<'_, T> {
    fn text(&self) -> String {
        format!("{:?}", self.0)
    }
}
