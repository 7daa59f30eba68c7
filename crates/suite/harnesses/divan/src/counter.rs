//! The work of one operation. Bytes are shown as bytes, and all else as elements.

use tickbench_harness_common::Facts;

pub trait Counter: Sized + 'static {
    #[doc(hidden)]
    fn declare(self, facts: &mut Facts);
}

/// A counter, or a bare number of items.
pub trait IntoCounter {
    type Counter: Counter;
    fn into_counter(self) -> Self::Counter;
}

impl<C: Counter> IntoCounter for C {
    type Counter = C;

    fn into_counter(self) -> C {
        self
    }
}

/// An unsigned integer, or a reference to one.
pub trait Count {
    fn count(&self) -> u64;
}

impl<N: Count> Count for &N {
    fn count(&self) -> u64 {
        N::count(self)
    }
}

macro_rules! counts {
    ($($integer:ty),*) => {$(
        impl Count for $integer {
            fn count(&self) -> u64 {
                u64::try_from(*self).unwrap_or(u64::MAX)
            }
        }

        impl IntoCounter for $integer {
            type Counter = ItemsCount;

            fn into_counter(self) -> ItemsCount {
                ItemsCount::new(self)
            }
        }
    )*};
}

counts!(u8, u16, u32, u64, u128, usize);

macro_rules! counters {
    ($($name:ident: $fact:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(u64);

        impl $name {
            pub fn new<N: Count>(count: N) -> Self {
                $name(count.count())
            }
        }

        impl<N: Count> From<N> for $name {
            fn from(count: N) -> Self {
                $name::new(count)
            }
        }

        impl Counter for $name {
            fn declare(self, facts: &mut Facts) {
                facts.$fact = Some(self.0 as f64);
            }
        }
    )*};
}

counters!(BytesCount: bytes, CharsCount: elements, CyclesCount: elements, ItemsCount: elements);

macro_rules! bytes_of_many {
    ($($number:ident),*) => {$(
        pub const fn $number(count: usize) -> Self {
            Self::of_many::<$number>(count)
        }
    )*};
}

impl BytesCount {
    bytes_of_many!(f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

    pub const fn of<T>() -> Self {
        Self::of_many::<T>(1)
    }

    pub const fn of_many<T>(count: usize) -> Self {
        BytesCount(size_of::<T>() as u64 * count as u64)
    }

    pub fn of_val<T: ?Sized>(value: &T) -> Self {
        Self::new(size_of_val(value))
    }

    pub fn of_iter<T, I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::of_many::<T>(items.into_iter().count())
    }

    pub fn of_str<S: ?Sized + AsRef<str>>(text: &S) -> Self {
        Self::of_val(text.as_ref())
    }

    pub fn of_slice<T, S: ?Sized + AsRef<[T]>>(slice: &S) -> Self {
        Self::of_val(slice.as_ref())
    }
}

impl CharsCount {
    pub fn of_str<S: ?Sized + AsRef<str>>(text: &S) -> Self {
        Self::new(text.as_ref().chars().count())
    }
}

impl ItemsCount {
    pub fn of_iter<T, I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::new(items.into_iter().count())
    }
}

/// Accepted and ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BytesFormat {
    #[default]
    Decimal,
    Binary,
}
