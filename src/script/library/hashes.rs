//! `MD5` and the SHA-2 hashes, of arrays of bytes.

use sha2::Digest;

use super::encoding::{byte_array, some_bytes};
use crate::script::class::{Member, method, new, static_method};
use crate::script::{Call, Class, Object, Outcome, Value};

pub const CLASSES: &[&Class] = &[&HASH_ALGORITHM, &MD5, &SHA256, &SHA512];

struct Algorithm(&'static Class, fn(&[u8]) -> Vec<u8>);

impl Object for Algorithm {
    fn class(&self) -> &'static Class {
        self.0
    }
}

static HASH_ALGORITHM: Class = Class {
    name: "HashAlgorithm",
    also: &["IDisposable"],
    base: None,
    members: &[
        method("ComputeHash", |call| {
            let bytes = some_bytes(call)?;
            call.runtime.spend(bytes.len(), 0)?;
            byte_array(call, &call.this::<Algorithm>()?.1(&bytes))
        }),
        method("Dispose", |_| Ok(Value::Null)),
    ],
};

macro_rules! algorithm {
    ($class:ident, $digest:ty, $also:expr) => {{
        fn create(call: &mut Call) -> Outcome<Value> {
            call.at_most(0).map(|_| Value::object(Algorithm(&$class, |bytes| <$digest>::digest(bytes).to_vec())))
        }
        const MEMBERS: &[Member] = &[new(create), static_method("Create", create)];
        Class { name: stringify!($class), also: $also, base: Some(&HASH_ALGORITHM), members: MEMBERS }
    }};
}

static MD5: Class = algorithm!(MD5, md5::Md5, &["MD5CryptoServiceProvider"]);
static SHA256: Class = algorithm!(SHA256, sha2::Sha256, &["SHA256Managed", "SHA256CryptoServiceProvider"]);
static SHA512: Class = algorithm!(SHA512, sha2::Sha512, &["SHA512Managed", "SHA512CryptoServiceProvider"]);
