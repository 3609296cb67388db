#!/bin/sh
# Makes the password and certificates that compose.yaml needs, and keeps those that exist. See docs/team.md.
set -eu
cd "$(dirname "$0")"
umask 077

command -v openssl >/dev/null || {
	echo "setup.sh: openssl is not on PATH; install it" >&2
	exit 1
}

# The containers run as other users, so what they mount must be readable by all. This folder
# keeps the host's users away from it: a mount does not pass through the folders above its source.
chmod 700 .

# quietly shows a command's messages only if it fails.
quietly() {
	messages=$("$@" 2>&1) || {
		printf '%s\n' "$messages" >&2
		return 1
	}
}

# certify FOLDER EXTENSIONS SIGNER... writes a new key.pem and its cert.pem.
certify() {
	folder=$1 extensions=$2
	shift 2
	mkdir "$folder"
	printf '%b\n' "$extensions" >extensions
	printf '[req]\ndistinguished_name=name\n[name]\n' >request.conf
	quietly openssl ecparam -name prime256v1 -genkey -noout -out "$folder/key.pem"
	quietly openssl req -new -config request.conf -key "$folder/key.pem" -subj "/CN=sundown $folder" -out request
	quietly openssl x509 -req -in request -sha256 -days 3650 -set_serial "0x$(openssl rand -hex 16)" \
		-extfile extensions -out "$folder/cert.pem" "$@"
	rm extensions request.conf request
}

# issue FOLDER EXTENSIONS has the CA sign a certificate.
issue() {
	certify "$1" "keyUsage=critical,digitalSignature\n$2" -CA ca/cert.pem -CAkey ca/key.pem
	cp ca/cert.pem "$1/ca.pem"
}

make_certificates() {
	certify ca 'basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign' -signkey ca/key.pem
	# Temporal's services call each other, so the server is a client too.
	issue server 'extendedKeyUsage=serverAuth,clientAuth\nsubjectAltName=DNS:temporal'
	issue worker extendedKeyUsage=clientAuth
	issue client extendedKeyUsage=clientAuth
	cat >client.toml <<-END
		[profile.default]
		address = "127.0.0.1:7233"
		namespace = "default"

		[profile.default.tls]
		server_name = "temporal"
		server_ca_cert_data = """
		$(cat client/ca.pem)"""
		client_cert_data = """
		$(cat client/cert.pem)"""
		client_key_data = """
		$(cat client/key.pem)"""
	END
	# Without the CA's key, nobody can issue another certificate.
	rm -r ca client
}

if [ ! -d tls ]; then
	# An interrupted run leaves no half-made tls/.
	rm -rf tls.new
	mkdir tls.new
	(cd tls.new && make_certificates)
	mv tls.new tls
fi

if ! grep -qs '^[^#]*SUNDOWN_DATABASE_PASSWORD *= *[^[:space:]]' .env; then
	password=$(openssl rand -hex 16)
	printf '\nSUNDOWN_DATABASE_PASSWORD=%s\n' "$password" >>.env
fi

[ -e worker.env ] || cat >worker.env <<-'END'
	# The worker's environment: the credentials of Terraform's providers and backends.
	# One NAME=value to a line. The value is taken as it is, so do not quote it.
	#AWS_ACCESS_KEY_ID=
	#AWS_SECRET_ACCESS_KEY=
	#GOOGLE_APPLICATION_CREDENTIALS=/etc/sundown/secrets/google.json
END
chmod 600 .env worker.env

mkdir -p secrets specs
# Links are left alone, since what they lead to may lie outside this folder.
find tls/server tls/worker secrets specs \( -type d ! -perm -055 -o -type f -links 1 ! -perm -044 \) -exec chmod a+rX {} +

printf 'Ready. The credential for sundown and temporal is %s/tls/client.toml\n' "$PWD"
