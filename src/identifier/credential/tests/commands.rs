//! Credentials among the arguments and the input of a program.

use super::*;

#[test]
fn a_programs_option_for_a_password_is_known() {
    masks(&[
        "mysql -u root -p«HEX» db",
        "mysql -u root -p db",
        "sshpass -p '«two words»' ssh -p 2222 host",
        "docker login -u ann -p «tulips» r.example",
        "echo '«tulips»' | docker login -u ann --password-stdin",
        "redis-cli -h cache -a «tulips» ping",
        "curl -s \\\n  -u admin:«HEX» localhost",
        "curl -b 'sid=«HEX»' localhost",
        "mkdir -p build && docker run -p 80:80 -u 1000:1000 mysql",
    ]);
}

#[test]
fn a_password_that_only_its_position_explains_is_masked() {
    masks(&[
        "net user ann «tulips» /add",
        "net user ann «Tulips42»",
        r"net use Z: \\files\plans «Tulips42» /user:ann",
        "rabbitmqctl -n node add_user ann «tulips» && echo done",
        "rabbitmqctl change_password ann '«two words»'",
        "poetry config http-basic.kiln ann «tulips»",
        "rar a -hp«tulips» plans.rar plans",
        "unrar x -p«tulips» plans.rar",
        "openssl enc -aes-256-cbc -k «tulips» -in plans.txt",
        "net user ann * /add",
        r"net use Z: \\files\plans /persistent:yes",
        "our net user growth slowed",
        "rabbitmqctl add_user ann $SECRET",
        "poetry config virtualenvs.in-project true",
        "unrar x -p- plans.rar",
        "openssl req -new -key ca.key -keyout out.key",
    ]);
}

#[test]
fn short_options_may_be_bundled() {
    masks(&[
        "curl -fsSLu ann:«tulips» localhost",
        "curl.exe localhost -ku'ann:«two words»'",
        "curl -uann:«tulips» -ousers:all.txt -XPUT localhost",
        "mysql -uapp -hprod -Bp«tulips» db",
        "zip -rP «tulips» a.zip docs",
        "ldapsearch -xw «tulips» -b dc=a",
        "htpasswd -bc users ann «tulips»",
        "http POST localhost -a ann:«tulips»",
        "anydb -u ann -p «Tulips42» && docker run -u 1000:1000 -p 8080:80 app",
        "smbclient //nas/docs -U ann%«Tulips42»",
        "vault login «RANDOM»",
        "ssh-keygen -t ed25519 -N '«tulips»' -f id",
    ]);
}

#[test]
fn what_is_fed_to_a_program_that_wants_a_secret_is_masked() {
    masks(&[
        "printf '%s\\n' \"«tulips»\" | helm registry login r.example --password-stdin",
        "echo -n «tulips» |\n  gh auth login --with-token",
        "echo '«tulips»' | sudo -S apt update",
        "cd a && echo ann:«tulips» | sudo chpasswd",
        "echo «tulips» | npx wrangler secret put SIGNING",
        "echo «tulips» | vercel env add API_KEY production",
        "echo «tulips» | gpg --batch --passphrase-fd 0 a.gpg",
        "echo -n «tulips» | gcloud secrets create db --data-file=-",
        "docker login -u ann --password-stdin <<< '«tulips»'",
        "docker login -u ann --password-stdin <<EOF\n«tulips»\nEOF",
        "echo \"$TOKEN\" | docker login --password-stdin",
        "echo tulips | grep -c password",
        "echo tulips | curl -H \"Authorization: Bearer $TOKEN\" -d @- localhost",
        "echo «tulips» | kinit ann",
    ]);
}

#[test]
fn a_command_that_stores_a_secret_loses_its_value() {
    masks(&[
        "gh secret set DEPLOY -b «tulips» --repo a/b",
        "Run `gh secret set -R a/b DEPLOY --body=\"«two words»\"` first",
        "fly secrets set SMTP=«tulips» SIGNING='«daisies»'",
        "kubectl create secret generic db -n prod --from-literal=url=«tulips»",
        "az keyvault secret set --vault-name v --name db --value «tulips»",
        "aws ssm put-parameter --name /prod/db/password --value «tulips»",
        "aws ssm put-parameter --name /prod/db --value «tulips» --type SecureString",
        "aws configure set aws_secret_access_key «tulips»",
        "vault kv put secret/app db=«tulips»",
        "dotnet user-secrets set \"Db:Url\" \"«tulips»\"",
        "npm config set //r.example/:_authToken «tulips»",
        "gh secret set DEPLOY -b«tulips»",
        "fly secrets set -a shop SMTP=«tulips»",
        "pulumi config set db «tulips» --secret",
        "git config --global github.token «tulips42»",
        "netlify env:set API_KEY «tulips42»",
        "gh pr create --title \"Add token\" --body \"It expires\"",
        "gh secret set DEPLOY < key.txt",
        "Set API_KEY first, then add secret rotation support",
    ]);
}
