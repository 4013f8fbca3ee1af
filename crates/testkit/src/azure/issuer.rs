//! An OAuth issuer on loopback that publishes keys, and signs whatever a test asks it to.

use std::sync::{Arc, Mutex, MutexGuard};

use openssl::bn::{BigNum, BigNumContext};
use openssl::ec::{EcGroup, EcKey};
use openssl::ecdsa::EcdsaSig;
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkey::{Id, PKey, Private};
use openssl::rsa::{Padding, Rsa};
use openssl::sign::{RsaPssSaltlen, Signer};
use serde_json::{Value, json};

pub struct Issuer {
    pub url: String,
    state: Arc<Mutex<IssuerState>>,
}

/// What the issuer serves, which a test may change.
#[derive(Default)]
pub struct IssuerState {
    pub metadata: Value,
    pub keys: Vec<Value>,
    /// How often the keys were fetched.
    pub fetches: usize,
}

pub struct SigningKey {
    id: String,
    algorithm: String,
    key: PKey<Private>,
}

impl Issuer {
    pub fn start(keys: &[&SigningKey]) -> Self {
        let state = Arc::new(Mutex::new(IssuerState::default()));
        let shared = Arc::clone(&state);
        let url = super::web::serve(None, move |request| {
            let mut state = shared.lock().unwrap();
            match request.path.as_str() {
                "/.well-known/oauth-authorization-server" => (200, state.metadata.to_string()),
                "/keys" => {
                    state.fetches += 1;
                    (200, json!({"keys": state.keys}).to_string())
                }
                _ => (404, String::new()),
            }
        });
        let metadata = json!({"issuer": url, "jwks_uri": format!("{url}/keys")});
        *state.lock().unwrap() =
            IssuerState { metadata, keys: keys.iter().map(|key| key.jwk()).collect(), fetches: 0 };
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, IssuerState> {
        self.state.lock().unwrap()
    }
}

impl SigningKey {
    /// Makes a key for RS256, PS256, ES256, EdDSA or HS256.
    pub fn new(id: &str, algorithm: &str) -> Self {
        let key = match algorithm {
            "ES256" => PKey::from_ec_key(
                EcKey::generate(&EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap()).unwrap(),
            ),
            "EdDSA" => PKey::generate_ed25519(),
            "HS256" => PKey::hmac(id.as_bytes()),
            _ => PKey::from_rsa(Rsa::generate(2048).unwrap()),
        };
        Self { id: id.to_owned(), algorithm: algorithm.to_owned(), key: key.unwrap() }
    }

    /// Returns the same key, signing under another algorithm's name. `none` gives no signature.
    pub fn with_algorithm(&self, algorithm: &str) -> Self {
        Self { id: self.id.clone(), algorithm: algorithm.to_owned(), key: self.key.clone() }
    }

    pub fn jwk(&self) -> Value {
        let mut jwk = match self.key.id() {
            Id::RSA => {
                let rsa = self.key.rsa().unwrap();
                json!({"kty": "RSA", "n": base64url(&rsa.n().to_vec()), "e": base64url(&rsa.e().to_vec())})
            }
            Id::EC => {
                let (key, mut x, mut y) =
                    (self.key.ec_key().unwrap(), BigNum::new().unwrap(), BigNum::new().unwrap());
                key.public_key()
                    .affine_coordinates(key.group(), &mut x, &mut y, &mut BigNumContext::new().unwrap())
                    .unwrap();
                let [x, y] = [x, y].map(|it| base64url(&it.to_vec_padded(32).unwrap()));
                json!({"kty": "EC", "crv": "P-256", "x": x, "y": y})
            }
            Id::ED25519 => {
                json!({"kty": "OKP", "crv": "Ed25519", "x": base64url(&self.key.raw_public_key().unwrap())})
            }
            _ => json!({"kty": "oct", "k": base64url(self.id.as_bytes())}),
        };
        (jwk["kid"], jwk["alg"]) = (json!(self.id), json!(self.algorithm));
        jwk
    }

    pub fn sign(&self, claims: &Value) -> String {
        self.sign_as("JWT", claims)
    }

    /// Signs a token whose header gives this `typ`.
    pub fn sign_as(&self, kind: &str, claims: &Value) -> String {
        let header = json!({"alg": self.algorithm, "kid": self.id, "typ": kind});
        let message = [&header, claims].map(|part| base64url(part.to_string().as_bytes())).join(".");
        let mut signer = match self.algorithm.as_str() {
            "none" => return format!("{message}."),
            "EdDSA" => Signer::new_without_digest(&self.key).unwrap(),
            _ => Signer::new(MessageDigest::sha256(), &self.key).unwrap(),
        };
        if self.algorithm == "PS256" {
            signer.set_rsa_padding(Padding::PKCS1_PSS).unwrap();
            signer.set_rsa_pss_saltlen(RsaPssSaltlen::DIGEST_LENGTH).unwrap();
        }
        let mut signature = signer.sign_oneshot_to_vec(message.as_bytes()).unwrap();
        if self.key.id() == Id::EC {
            let parts = EcdsaSig::from_der(&signature).unwrap();
            signature = [parts.r(), parts.s()].map(|part| part.to_vec_padded(32).unwrap()).concat();
        }
        format!("{message}.{}", base64url(&signature))
    }
}

fn base64url(bytes: &[u8]) -> String {
    openssl::base64::encode_block(bytes).replace('+', "-").replace('/', "_").replace('=', "")
}
