//! What runs the futures of async benchmarks.

/// Runs a future to its end.
pub trait AsyncExecutor {
    /// Returns the future's output.
    fn block_on<T>(&self, future: impl Future<Output = T>) -> T;
}

macro_rules! executor {
    ($feature:literal, $name:ident, $block_on:path) => {
        #[doc = concat!("Runs futures with `", stringify!($block_on), "`.")]
        #[cfg(feature = $feature)]
        pub struct $name;

        #[cfg(feature = $feature)]
        impl AsyncExecutor for $name {
            fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
                $block_on(future)
            }
        }
    };
}

executor!("async_futures", FuturesExecutor, futures::executor::block_on);
executor!("async_smol", SmolExecutor, smol::block_on);
executor!("async_std", AsyncStdExecutor, async_std::task::block_on);

macro_rules! tokio_executor {
    ($($name:ident),*) => {$(
        #[cfg(feature = "async_tokio")]
        impl AsyncExecutor for tokio::runtime::$name {
            fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
                tokio::runtime::$name::block_on(self, future)
            }
        }

        #[cfg(feature = "async_tokio")]
        impl AsyncExecutor for &tokio::runtime::$name {
            fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
                tokio::runtime::$name::block_on(self, future)
            }
        }
    )*};
}

tokio_executor!(Runtime, Handle);
