//! Just enough HTTP and TLS to stand in for a web service on loopback.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;

use native_tls::{Identity, TlsAcceptor};
use openssl::asn1::Asn1Time;
use openssl::ec::{EcGroup, EcKey};
use openssl::hash::MessageDigest;
use openssl::nid::Nid;
use openssl::pkcs12::Pkcs12;
use openssl::pkey::PKey;
use openssl::x509::extension::SubjectAlternativeName;
use openssl::x509::{X509, X509Name};

#[derive(Debug, Clone)]
pub struct AzureRequest {
    pub path: String,
    /// Those of the query, of a form and of the headers, whose names are in lower case.
    pub fields: BTreeMap<String, String>,
    pub body: String,
}

impl AzureRequest {
    /// Returns a field of the form or query, or nothing where there is none.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }
}

/// Gives the server's URL.
pub(super) fn serve(
    tls: Option<TlsAcceptor>,
    answer: impl Fn(AzureRequest) -> (u16, String) + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http{}://{}", if tls.is_some() { "s" } else { "" }, listener.local_addr().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            // A client that gives up is the test's own business.
            _ = match &tls {
                Some(tls) => tls.accept(socket).map_or(Ok(()), |stream| exchange(stream, &answer)),
                None => exchange(socket, &answer),
            };
        }
    });
    url
}

/// A self-signed certificate for 127.0.0.1, as PEM, and an acceptor that presents it.
pub(super) fn certificate() -> (Vec<u8>, TlsAcceptor) {
    let (pem, key) = self_signed();
    let acceptor = TlsAcceptor::new(Identity::from_pkcs8(&pem, &key).unwrap()).unwrap();
    (pem, acceptor)
}

/// A certificate for 127.0.0.1 and its key, as PEM.
pub fn self_signed() -> (Vec<u8>, Vec<u8>) {
    // On Windows `native-tls` imports only RSA keys.
    let key = if cfg!(windows) {
        PKey::from_rsa(openssl::rsa::Rsa::generate(2048).unwrap()).unwrap()
    } else {
        let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1).unwrap();
        PKey::from_ec_key(EcKey::generate(&curve).unwrap()).unwrap()
    };
    let mut name = X509Name::builder().unwrap();
    name.append_entry_by_text("CN", "mock").unwrap();
    let name = name.build();
    let mut builder = X509::builder().unwrap();
    builder.set_version(2).unwrap();
    builder.set_subject_name(&name).unwrap();
    builder.set_issuer_name(&name).unwrap();
    builder.set_not_before(&Asn1Time::from_unix(0).unwrap()).unwrap();
    builder.set_not_after(&Asn1Time::days_from_now(2).unwrap()).unwrap();
    builder.set_pubkey(&key).unwrap();
    let address = SubjectAlternativeName::new().ip("127.0.0.1").build(&builder.x509v3_context(None, None));
    builder.append_extension(address.unwrap()).unwrap();
    builder.sign(&key, MessageDigest::sha256()).unwrap();
    (builder.build().to_pem().unwrap(), key.private_key_to_pem_pkcs8().unwrap())
}

/// Joins a certificate and its key, by way of the PKCS #12 algorithms that every system imports.
pub fn tls_identity(certificate: &[u8], key: &[u8]) -> Identity {
    let mut archive = Pkcs12::builder();
    archive.cert(&X509::from_pem(certificate).unwrap()).pkey(&PKey::private_key_from_pem(key).unwrap());
    let cipher = Nid::PBE_WITHSHA1AND3_KEY_TRIPLEDES_CBC;
    archive.cert_algorithm(cipher).key_algorithm(cipher).mac_md(MessageDigest::sha1());
    Identity::from_pkcs12(&archive.build2("mock").unwrap().to_der().unwrap(), "mock").unwrap()
}

fn exchange(stream: impl Read + Write, answer: impl Fn(AzureRequest) -> (u16, String)) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let lines = stream.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let mut fields: BTreeMap<_, _> =
        headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = String::new();
    let length = fields.get("content-length").map_or(0, |length| length.parse().unwrap());
    stream.by_ref().take(length).read_to_string(&mut body)?;
    for encoded in [query, &body] {
        fields.extend(url::form_urlencoded::parse(encoded.as_bytes()).into_owned());
    }
    let (status, text) = answer(AzureRequest { path: path.to_owned(), fields, body });
    let head = format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {}", text.len());
    stream.get_mut().write_all(format!("{head}\r\n\r\n{text}").as_bytes())
}
